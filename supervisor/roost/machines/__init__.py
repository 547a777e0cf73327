"""Panes on other machines. Each machine runs its own daemon, and this one reaches it through the system's ssh."""
