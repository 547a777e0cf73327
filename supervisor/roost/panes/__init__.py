"""Panes: the task that owns each one, and what can be done to them."""
