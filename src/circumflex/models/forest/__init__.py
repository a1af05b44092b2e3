"""Random forests (Breiman 2001), with the draws and the splits of the R package randomForest."""
