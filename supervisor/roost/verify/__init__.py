"""Real CLIs against a scripted model, with no account: what the demo, the tests and `roost vendors verify` run on."""
