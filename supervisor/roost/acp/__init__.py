"""A small client of the Agent Client Protocol, which runs in a pane and makes any such agent look like a CLI."""
