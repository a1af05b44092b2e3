"""Threads, clusters, progress and checkpoints. It knows nothing of statistics."""
