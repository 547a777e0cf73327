"""A pane in a sandbox: planning its launch, its questions about hosts, and taking its commits."""
