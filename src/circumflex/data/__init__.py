"""Tables, outcomes, formulas, design matrices and the bundled data."""
