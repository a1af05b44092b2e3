"""One file or folder per method, and their registry."""
