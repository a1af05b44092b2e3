"""For each kind of result: what R is asked to do, and how its answer is compared."""
