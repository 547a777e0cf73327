"""The worktrees that roost makes: making them, setting them up, and removing them."""
