"""A pane's side of the model gateway."""
