"""Any of caret's methods as a method of train, with R making its grid, fits and predictions."""
