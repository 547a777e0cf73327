"""The process that relays agents' model calls. One serves all panes, and like a host it outlives the daemon.

Each launch gets a URL of its own on 127.0.0.1, with a random secret in it, which leads to one provider and
nowhere else. That is a generation. When a pane is stopped, its generation is first sealed, so that it refuses
all new and waiting requests, and is closed once the process has exited.

Bodies, statuses and streams pass through unchanged, piece by piece. It retries nothing, follows no redirect, and
hangs up when the CLI does. To count tokens it must read the answers, so it narrows `Accept-Encoding` to gzip and
deflate. It writes each call's figures to a journal, from which any daemon reads on.
"""
