"""Giving a launch its policy and its hook."""

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from roost import config, shapes
from roost.checkouts import project
from roost.errors import Invalid
from roost.host.messages import Exit
from roost.policy import post
from roost.policy.checking import checked
from roost.policy.verdict import Policy, ToolUse, decide
from roost.records.rows import Launch, PaneRow
from roost.system.paths import Paths
from roost.vendor import Extra, Hook, Hooking, Vendor

# The interpreter starts with no site, which is a third of its time. If it cannot start at all, `||` decides.
SCRIPT = """{python} -I -S -c 'import sys; sys.path += sys.argv[3:]
from roost.policy.hook import main
sys.exit(main(*sys.argv[1:3]))' {folder} "$1" {path} && exit
[ $? = 2 ] || {forbids} && [ "$1" = call ] && exit 2
exit 0
"""
Rules = Mapping[str, Sequence[str]]


def brief(paths: Paths, cwd: str, home: str, pane: PaneRow | None = None) -> dict[str, Any]:
    """What `policy.json` holds. A project's rules are read now, so that an agent cannot edit them away."""
    user = {kind: rules for kind, rules in asdict(config.load(paths.config).policy).items() if rules}
    rules = Policy().adding(_project_rules(cwd, paths)).adding(pane.policy if pane else {})
    return {
        "config": str(paths.config),
        "config_text": post.config_text(str(paths.config)),
        "user": user,
        "rules": {kind: getattr(rules, kind) for kind in ("allow", "deny", "protect", "always")},
        "root": cwd,
        "home": home,
        "pane": pane and pane.name,
        "pane_id": pane and pane.id,
        "decisions": str(paths.state / "decisions"),
    }


def extras(paths: Paths, pane: PaneRow, vendor: Vendor, token: str, env: Mapping[str, str], hooks: bool) -> list[Extra]:
    """This reads files, so it is for a thread."""
    told = brief(paths, pane.cwd, env.get("HOME") or os.path.expanduser("~"), pane)
    hook, folder = vendor.guard.hook if hooks else None, paths.launch(token)
    installed = hook and hook.install(Hooking(str(folder / "hook"), pane.args, env))
    if not (hook and installed):
        return [Extra(files={"policy.json": json.dumps(told)})]
    files = {"policy.json": json.dumps(told | {"hook": _terms(hook)}), "hook": script(folder, post.policy_of(told))}
    return [Extra(files=files), installed]


def test(paths: Paths, command: str, cwd: str | None, pane: PaneRow | None, launch: Launch | None) -> shapes.Ruling:
    home = os.path.expanduser("~")
    kept = launch and paths.launch(launch.token) / "policy.json"
    try:
        told = (
            post.get(str(kept))
            if kept and kept.exists()
            else brief(paths, pane.cwd if pane else cwd or home, home, pane)
        )
        verdict = decide(post.policy_of(told), ToolUse("", command))
    except (OSError, ValueError) as error:
        raise Invalid(f"The policy cannot be read: {error}.") from None
    return shapes.Ruling(decision=verdict.decision, rule=verdict.rule, why=verdict.why)


def script(folder: Path, policy: Policy) -> str:
    specs = (find_spec(name) for name in ("roost", "tree_sitter", "tree_sitter_bash"))
    path = dict.fromkeys(str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin)
    quoted = {"python": shlex.quote(sys.executable), "folder": shlex.quote(str(folder)), "path": shlex.join(path)}
    return SCRIPT.format(**quoted, forbids="true" if policy.forbids else "false")


def without_hooks(env: Mapping[str, str], paths: Paths) -> dict[str, str]:
    """A caller that runs in a pane has that pane's hook in its environment."""
    launches = str(paths.launch("any").parent)
    return {name: value for name, value in env.items() if f"{launches}/" not in value}


def in_force(vendor: Vendor | None, drift: str | None, *, loaded: bool, awaited: bool) -> shapes.Guard | None:
    """A hook is presumed until it is due. One that is due only with the first prompt is, only in a verified CLI."""
    hook = vendor.guard.hook if vendor and vendor.guard.blocks else None
    if hook and (loaded or (awaited and not (drift and hook.starts_late))):
        return "hook"
    return "dialog" if vendor and any(ask.kind == "tool" for ask in vendor.asks) else None


def refused(folder: Path, ended: Exit | None) -> bool:
    """Whether a CLI may have ended because it does not take the hook, as after an update."""
    if ended is None or ended.entered or ended.signalled or not ended.code or not (folder / "hook").exists():
        return False
    said = ended.text.lower()
    named = any(word in said for word in ("hook", "plugin", "extension", folder.name))
    return named and not (folder / "asks" / "loaded").exists()


def handed_down(paths: Paths, launch: Launch | None) -> dict[str, list[str]]:
    """The rules that a pane's children inherit: all but what was approved for it alone."""
    try:
        rules = post.get(f"{paths.launch(launch.token)}/policy.json")["rules"] if launch else {}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise Invalid(f"The parent's policy cannot be read: {error}.") from None
    return {kind: each for kind, each in rules.items() if each and kind != "always"}


def _project_rules(cwd: str, paths: Paths) -> Rules:
    if (found := project.load(cwd, paths)) is None:
        return {}
    try:
        rules = checked(found.settings.policy)
    except Invalid as error:
        raise Invalid(f"{found.file}: {error.message}", error.fix) from None
    return {kind: each for kind, each in rules.items() if found.trusted or kind != "allow"}


def _terms(hook: Hook) -> dict[str, object]:
    replies = {name: json.dumps(reply) for name, reply in hook.replies.items()}
    facts = {name: getattr(hook, name) for name in ("answers", "holds_back", "questions", "tool", "arguments")}
    return {**facts, "shells": dict(hook.shells), "replies": replies}
