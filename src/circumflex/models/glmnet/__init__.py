"""The elastic net, as glmnet fits it."""
