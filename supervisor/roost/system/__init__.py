"""The operating system: where files go, other processes, sockets and locks."""
