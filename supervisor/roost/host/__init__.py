"""The process that owns one pane's PTY and screen. docs/host-protocol.md says how to talk to it."""
