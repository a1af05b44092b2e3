"""Gaussian process classification, as kernlab fits it."""
