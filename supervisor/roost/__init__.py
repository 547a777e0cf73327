"""A terminal multiplexer and supervisor for coding-agent CLIs.

The public Python surface is `roost.client`, `roost.shapes`, `roost.errors` and `roost.vendor`. The rest is private.
"""

__version__ = "0.3.0"
