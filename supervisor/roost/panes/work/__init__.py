"""A pane's work in its repository: checkpoints, checks, review, undo and landing."""
