"""Refusing a rule that could never mean what its writer did."""

import re
from collections.abc import Mapping

from roost.errors import Invalid

KINDS = ("allow", "deny", "protect")


def checked(table: object) -> dict[str, list[str]]:
    """The rules of a `[policy]` table."""
    if not isinstance(table, Mapping):
        raise Invalid("`policy` must be a table.", "Put its settings under a line `[policy]`.")
    for kind, rules in table.items():
        if kind not in KINDS:
            raise Invalid(f"`policy.{kind}` is not a setting.", f"The settings here are {', '.join(KINDS)}.")
        if not isinstance(rules, list | tuple) or not all(isinstance(rule, str) for rule in rules):
            raise Invalid(f"`policy.{kind}` must be a list of texts.", 'Write it as ["one", "two"].')
        for rule in rules:
            if fault := _fault(kind, rule):
                raise Invalid(f"The rule {rule!r} in `policy.{kind}` cannot be used.", fault)
    return {kind: list(rules) for kind, rules in table.items()}


def _fault(kind: str, rule: str) -> str | None:
    if not rule.strip() or re.search(r"[\0\n]", rule):
        return "A rule is one line, and not a blank one."
    if kind == "protect":
        return None
    import shlex  # every command loads this module, and few have a rule

    try:
        words = shlex.split(rule)
    except ValueError as error:
        return f"{error}."
    if not words[0] or re.search(r"[|&;<>()`]", re.sub(r"""\\.|'[^']*'|"[^"]*\"""", "", rule)):
        return 'A rule is the words of one command, such as "git push *", with no pipe, list or redirection.'
    return None
