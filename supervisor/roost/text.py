"""Text made fit to show: other people's, and roost's own words for a failure or a count."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roost import shapes

# C0 but for tab and newline, DEL, C1, and the halves of a surrogate pair.
CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"
# What has no width, or sets the direction of writing. The two joiners are not here: emoji and some scripts need them.
INVISIBLE = r"\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb\U000e0000-\U000e007f"
UNSHOWN = f"{CONTROL[:-1]}{INVISIBLE}]"  # none is compiled here, as that would slow every start


def control_in(text: str) -> re.Match[str] | None:
    return re.search(CONTROL, text)


def inert(text: str) -> str:
    """`text` with the characters written out that a terminal would obey, or that would hide or reorder a part of it."""
    if text.isascii() and text.isprintable():
        return text
    return re.sub(UNSHOWN, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def quoted(text: str) -> str:
    """Someone else's words, for a prompt. No line of them can pass for roost's own."""
    return "\n".join(f"> {line}" for line in inert(text).splitlines())


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def excerpt(text: str, limit: int) -> str:
    """One inert line of at most `limit` characters."""
    return cut(inert(" ".join(text.split(maxsplit=limit)[:limit])), limit)


def suggestion(word: str, choices: Iterable[str], quote: str = "") -> str:
    """A sentence that offers the choice nearest to a misspelt word, or "" if none is near."""
    from difflib import get_close_matches

    return "".join(f"Did you mean {quote}{near}{quote}?" for near in get_close_matches(word[:100], list(choices), n=1))


def failure(error: shapes.Error, vendor: str) -> str:
    """What to do, then the CLI's own words. What roost does not recognise passes through."""
    if error["fix"] is None:
        return error["said"]
    return f'{error["fix"]} {vendor} said: "{error["said"]}"' if error["said"] else error["fix"]


def without_commands(advice: str) -> str:
    """roost advises a command in a sentence of its own, which is left out where a key takes its place."""
    keyed = re.compile(r"`roost (attach|budget|diff|interrupt|land|queue|resume|send|stop|tasks)\b")
    return "".join(each for each in re.split(r'(?<=[.!?]\s)|(?<=[.!?]"\s)', advice) if not keyed.search(each)).strip()


def budget_holder(pane: str, hold: shapes.Hold | None) -> str:
    """What `roost budget` must be given, to end a hold."""
    return f"@{hold['team']}" if hold and "team" in hold else pane


def gist(error: shapes.Error) -> str:
    """The CLI's own words, or roost's where it had none."""
    return error["said"] or error["fix"] or ""


def moment(at: float) -> str:
    """A local time, with its date unless that is today's."""
    today = time.localtime(at)[:3] == time.localtime()[:3]
    return time.strftime("%H:%M" if today else "%Y-%m-%d %H:%M", time.localtime(at))


def retries(retrying: shapes.Retrying) -> str:
    return f"Retry {retrying['attempts']}" + (f" after a {retrying['status']}." if retrying["status"] else ".")


def count(tokens: int) -> str:
    for size, unit in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if tokens >= size * 0.99995:
            return f"{tokens / size:.1f}{unit}"
    return str(tokens)


def cents(dollars: float) -> str:
    return f"${dollars:.2f}" if dollars >= 0.005 else "<$0.01"


def plural(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def read_budget(text: str) -> shapes.Budget | None:
    """Tokens, as 50k, or dollars, as 2usd, or both with a plus. None if it is neither."""
    budget: shapes.Budget = {}
    for part in map(str.strip, text.lower().split("+")):
        if (found := re.fullmatch(r"\$(\d*\.?\d+)|(\d*\.?\d+) ?(?:usd|\$)", part)) and "dollars" not in budget:
            budget["dollars"] = float(found[1] or found[2])
        elif (found := re.fullmatch(r"(\d{1,15})|(\d{0,12}\.?\d{1,6})([km])", part)) and "tokens" not in budget:
            budget["tokens"] = int(found[1] or float(found[2]) * {"k": 1e3, "m": 1e6}[found[3]])
        else:
            return None
    return budget


def write_budget(budget: shapes.Budget) -> str:
    parts = [str(budget["tokens"])] if "tokens" in budget else []
    if "dollars" in budget:
        parts.append(f"{budget['dollars']:.10f}".rstrip("0").rstrip(".") + "usd")
    return " + ".join(parts)


def tally(changes: shapes.Changes | shapes.ChangedFile) -> str:
    return f"+{changes['added']} −{changes['removed']}"


def verdict(check: shapes.Check | None, *, checking: bool = False) -> str | None:
    if checking or check is None:
        return "checking" if checking else None
    return "check " + ("passed" if check["passed"] else "timed out" if check["exit_code"] is None else "failed")


def moved_bases(landing: shapes.Landing) -> list[shapes.RepositoryLanding]:
    """Of a landing that spans repositories, the parts that have moved their base."""
    return [each for each in landing.get("repositories", ()) if each["commit"] not in (None, each["before"])]


def why_not_landed(landing: shapes.Landing) -> str:
    return f"{landing['why']}{'' if moved_bases(landing) else ' Nothing was changed.'}"


def pull_facts(pull: shapes.PullRequest) -> list[str]:
    """What matters most comes first."""
    if pull["state"] != "open":
        return [pull["state"]]
    facts = (
        pull["conflicts"] and "conflicts",
        pull["checks"] == "failed" and "checks failed",
        pull["review"] and pull["review"].replace("_", " "),
        pull["checks"] in ("pending", "passed") and f"checks {pull['checks']}",
        pull["unsent"] and plural(pull["unsent"], "comment"),
    )
    return [each for each in facts if isinstance(each, str)] or ["open"]


def pull_state(pull: shapes.PullRequest, *, alone: bool = False) -> str:
    facts = [*pull_facts(pull), *(["followed"] if pull["following"] else [])]
    others = f", and {pull['others']} more" if pull["others"] and not alone else ""
    return f"Pull request #{pull['number']} ({', '.join(facts)}){others}"


def push_outcome(pushed: shapes.PushedTo) -> str:
    did = {"opened": "Opened", "updated": "Updated", "none": "Nothing new for"}[pushed["action"]]
    return f"{did} pull request #{pushed['number']}: {pushed['url']}"


def landing_outcome(landing: shapes.Landing) -> str:
    branch, base = landing["branch"], landing["base"]
    if landing["commit"] and (moved := moved_bases(landing)):
        where = (
            f"{each['base']} in {each['path']}: {each['before'][:10]}..{(each['commit'] or '')[:10]}" for each in moved
        )
        return f"Landed {branch} on {', and on '.join(where)}"
    if landing["commit"]:
        return f"Landed {branch} on {base}: {landing['before'][:10]}..{landing['commit'][:10]}"
    return (
        f"{branch} did not land. {landing['why']}" if landing["ended_at"] else f"Landing {branch}: {landing['phase']}"
    )
