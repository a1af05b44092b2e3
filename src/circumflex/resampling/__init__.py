"""Resampling schemes. They produce row positions and nothing else."""
