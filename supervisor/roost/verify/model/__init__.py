"""A scripted model on loopback, which agent CLIs accept as their provider. The prompt says how to answer it:

[[say:TEXT]]            reply with TEXT, in which a backslash escapes `]` or another backslash
[[echo:]]               reply with the latest tool result
[[run:COMMAND]]         first call the CLI's shell tool; repeat it, or `tool`, for several calls in sequence
[[tool:NAME {"a": 1}]]  first call any tool
[[slow:SECONDS]]        stream filler for that long, ahead of the reply
[[think:SECONDS]]       send nothing for that long
[[fail:HOW]]            answer with that HTTP status, with `quota`, or with a refusal that refusals.py names
[[fail:HOW SECONDS]]    the same, and say that the limit lifts in that long
[[limit:SECONDS]]       after any tool calls, refuse every call with this key for that long; once for each number
[[limit:SECONDS HOW]]   the same, with another refusal than a 429
[[used:PERCENT]]        answer, and say that this much of the account's allowance is gone
"""

from roost.verify.model.script import say
from roost.verify.model.server import ScriptedModel, ServedCall

__all__ = ["ScriptedModel", "ServedCall", "say"]
