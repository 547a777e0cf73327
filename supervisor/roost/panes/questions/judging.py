"""What the policy says of the call that a CLI is asking about, and who then answers."""

from typing import NamedTuple

from roost import shapes
from roost.errors import RoostError
from roost.policy import post
from roost.policy.call import ToolUse
from roost.policy.verdict import Policy, Verdict, decide
from roost.vendor import Given

JOINTS = ("\n", " ", "")  # on a screen, a line's end may be a wrap, between two words or within one


class Judged(NamedTuple):
    given: Given
    by: shapes.Decider
    rule: str | None = None


def judge(brief_file: str, call: ToolUse, on_ask: str, *, complete: bool) -> Judged | None:
    """None leaves it to a person. A call is `complete` if only its line ends are in doubt. This is for a thread."""
    try:
        brief = post.get(brief_file)
        verdict, were_off = _verdict(post.policy_of(brief), call, complete), brief.get("approvals_were_off")
    except (OSError, ValueError, RoostError):
        verdict, were_off = Verdict("ask", why="The policy cannot be read.", doubt=True), False
    if verdict.decision == "deny":
        return Judged(Given(False, verdict.why), "policy", verdict.rule)
    if verdict.decision == "allow" or (were_off and not verdict.doubt):
        return Judged(Given(True), "policy", verdict.rule)
    if on_ask == "deny" or (on_ask == "approve" and not verdict.doubt):
        return Judged(Given(on_ask == "approve"), "on-ask")
    return None


def _verdict(policy: Policy, call: ToolUse, complete: bool) -> Verdict:
    if call.whole:
        return decide(policy, call)
    commands = dict.fromkeys(call.command and call.command.replace("\n", joint) for joint in JOINTS)
    verdicts = [decide(policy, call._replace(command=command, whole=complete)) for command in commands]
    if denial := next((each for each in verdicts if each.decision == "deny"), None):
        return denial
    # A wrong reading may well be no shell at all, which says nothing against the right one.
    doubt = all(each.doubt for each in verdicts) or any(each.doubt and each.rule for each in verdicts)
    return Verdict("ask", why="It was not seen whole.", doubt=doubt)
