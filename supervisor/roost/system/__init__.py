"""The operating system: where files go, other processes, sockets, locks and memory."""
