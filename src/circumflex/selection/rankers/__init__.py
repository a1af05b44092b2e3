"""Methods that score every feature; a higher score is better."""
