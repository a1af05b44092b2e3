"""Networks with one hidden layer or none, as the R package nnet fits them."""
