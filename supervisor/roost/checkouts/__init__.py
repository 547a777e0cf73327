"""Folders of repositories, and the work in them: revisions, checkpoints, undo, checks, landing and worktrees."""
