"""Preprocessing steps, fitted on training rows only."""
