"""Metrics, ROC curves, pair scores, intervals and tests."""
