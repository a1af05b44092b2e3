"""Gradient boosting (Friedman 2001, 2002), with the draws and the splits of the R package gbm."""
