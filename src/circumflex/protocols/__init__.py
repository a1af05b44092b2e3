"""Published studies, composed from the parts."""
