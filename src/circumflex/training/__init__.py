"""train, its resampling loop and its selection rules."""
