"""Work as a user names it, by a pane or a branch: its routes, telling its agent, and removing it with its pane."""
