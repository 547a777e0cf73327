"""The process that stands outside each sandbox: it starts the engine, and is the only way in or out.

There is one for each confined pane, and it needs no daemon. So it imports as little as it can.
"""
