"""Port a saved caret object: read it, redo it natively, and compare."""
