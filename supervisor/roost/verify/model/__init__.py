"""A scripted model on loopback, which agent CLIs accept as their provider. The prompt says how to answer it:

[[say:TEXT]]            reply with TEXT, in which a backslash escapes `]` or another backslash
[[echo:]]               reply with the latest tool result
[[run:COMMAND]]         first call the CLI's shell tool; repeat it, or `tool`, for several calls in sequence
[[tool:NAME {"a": 1}]]  first call any tool
[[slow:SECONDS]]        stream filler for that long, ahead of the reply
[[think:SECONDS]]       send nothing for that long
[[fail:STATUS]]         answer with that HTTP status, or with `quota` as an account that has run out
[[limit:SECONDS]]       after any tool calls, refuse every call with this key for that long; once for each number
"""

from roost.verify.model.script import say
from roost.verify.model.server import ScriptedModel, ServedCall

__all__ = ["ScriptedModel", "ServedCall", "say"]
