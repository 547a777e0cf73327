"""Which vendors there are, which are installed, and whether their versions have been verified."""

SHELL = "shell"  # not a vendor: a pane for any plain command
