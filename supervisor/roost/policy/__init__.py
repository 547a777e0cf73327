"""What agents may run. A CLI's hook runs this before every tool call, so it imports little."""
