"""Which of a CLI's sessions is a pane's, and following it."""
