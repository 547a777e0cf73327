"""The page for a phone or a browser: who may use it, and what it needs beyond the daemon's own routes."""
