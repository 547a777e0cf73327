"""The process that relays agents' model calls. One serves all panes, and like a host it outlives the daemon."""
