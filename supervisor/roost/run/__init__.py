"""`roost run`: one task, in one fresh pane."""
