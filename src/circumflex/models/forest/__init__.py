"""Random forests that equal those of R's randomForest in every node and every draw."""
