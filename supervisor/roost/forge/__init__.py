"""Pull requests and issues."""
