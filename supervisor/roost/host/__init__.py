"""The process that owns one pane's PTY and screen. `requests.py` says how to talk to it."""
