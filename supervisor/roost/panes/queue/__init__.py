"""A pane's prompts, from being sent to being typed, and what holds them up."""
