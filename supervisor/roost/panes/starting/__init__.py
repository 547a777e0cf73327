"""Making a pane, and working out and starting its launch."""
