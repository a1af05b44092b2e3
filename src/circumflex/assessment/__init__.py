"""Reading a fit, and estimating honestly how well an analysis does."""
