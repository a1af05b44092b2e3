"""Plots of plain tables and numbers. A result hands over its data."""
