"""The daemon: one for each state folder, holding every pane and serving the operations on them."""
