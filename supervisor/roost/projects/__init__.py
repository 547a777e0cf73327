"""Several panes of one project at once: those that its file lists, and races."""
