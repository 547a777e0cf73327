"""Keeping one pane: launching it, reading its evidence, typing for it and ending it."""
