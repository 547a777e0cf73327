"""Which vendors there are, which are installed, and whether their versions have been verified."""
