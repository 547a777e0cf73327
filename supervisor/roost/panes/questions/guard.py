"""Giving a launch its policy and its hook."""

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from roost import config, shapes
from roost.checkouts import project
from roost.checkouts.location import locate
from roost.errors import Invalid
from roost.host.messages import Exit
from roost.policy import post
from roost.policy.call import ToolUse
from roost.policy.checking import checked
from roost.policy.verdict import LISTS, Policy, decide
from roost.records.rows import Launch, PaneRow
from roost.system.paths import Paths
from roost.vendor import Approvals, Extra, Forbidden, Hook, Hooking, Start, Unroutable, Vendor

# The interpreter starts with no site, which is a third of its time. If it fails or is too slow, the script decides.
SCRIPT = """{python} -I -S -c 'import sys; sys.path += sys.argv[3:]
from roost.policy.hook import main
sys.exit(main(*sys.argv[1:3]))' {folder} "$1" {path} && exit
status=$?
[ "$1" = call ] || exit 0
[ $status = 2 ] && exit 2
{forbids} || exit 0
echo "roost could not check this call against its policy, so it blocks it." >&2
exit 2
"""
Rules = Mapping[str, Sequence[str]]


def brief(paths: Paths, cwd: str, home: str, pane: PaneRow | None = None, beside: Sequence[str] = ()) -> dict[str, Any]:
    """What `policy.json` holds. A project's rules are read now, so that an agent cannot edit them away.

    The projects of the checkouts `beside` the pane's own add what they forbid, and not what they allow.
    """
    user = {kind: rules for kind, rules in config.load(paths.config).policy._asdict().items() if rules}
    found = project.load(cwd, paths)
    rules = Policy().adding(_project_rules(found, cwd) if found else {}).adding(pane.policy if pane else {})
    own = [] if paths == Paths.under(paths.state.parent) else [str(paths.config.parent)]
    further = {folder: each for folder in beside if (each := project.load(folder, paths))}
    for folder, each in further.items():
        rules = rules.adding({**_project_rules(each, folder), "allow": ()})
    for each in filter(None, (found, *further.values())):
        if each.settings.policy.get("deny") or each.settings.policy.get("protect"):
            own.append(str(each.file))
    return {
        "config": str(paths.config),
        "config_text": post.config_text(str(paths.config)),
        "user": user,
        "rules": {kind: getattr(rules, kind) for kind in LISTS},
        "own": own,
        "root": cwd,
        "home": home,
        "pane": pane and pane.name,
        "pane_id": pane and pane.id,
        "decisions": str(paths.state / "decisions"),
    }


def extras(
    paths: Paths, pane: PaneRow, vendor: Vendor, token: str, env: Mapping[str, str], hooks: bool, beside: Sequence[str]
) -> list[Extra]:
    """This reads files, so it is for a thread."""
    told = brief(paths, pane.cwd, env.get("HOME") or os.path.expanduser("~"), pane, beside)
    hook, folder, policy = vendor.guard.hook if hooks else None, paths.launch(token), post.policy_of(told)
    added, files = [], {}
    wanted = hook and (policy.forbids or not hook.on_demand)
    if hook and wanted and (installed := hook.install(Hooking(str(folder / "hook"), pane.args, env))):
        added, files, told["hook"] = [installed], {"hook": script(folder, policy)}, _terms(hook)
    if policy.forbids and not (added and vendor.guard.blocks):
        approvals = _approvals(vendor, Start(env, Path(pane.cwd), pane.args, pane.model), policy)
        if approvals.gap and (pane.on_ask != "wait" or pane.owner):
            raise Invalid(
                f"The policy cannot be enforced on {vendor.name}, as {approvals.gap}.",
                "So it does not start unattended. Use another vendor, or `roost new` with no --on-ask.",
            )
        added += [approvals.extra] if approvals.extra else []
        told["approvals_were_off"] = approvals.were_off
    return [Extra(files={**files, "policy.json": json.dumps(told)}), *added]


def _approvals(vendor: Vendor, start: Start, policy: Policy) -> Approvals:
    if vendor.guard.approvals is None:
        return Approvals(gap="this launch has no hook that sees every call, and roost cannot make it ask")
    try:
        return vendor.guard.approvals(start, Forbidden(policy.deny, [*policy.protect, *policy.project_protect]))
    except (Unroutable, AttributeError, TypeError):  # its files may hold anything
        return Approvals(gap="roost cannot read its settings")


def test(
    paths: Paths, command: str, cwd: str | None, pane: PaneRow | None, launch: Launch | None, beside: Sequence[str]
) -> shapes.Ruling:
    home = os.path.expanduser("~")
    kept = launch and paths.launch(launch.token) / "policy.json"
    try:
        told = (
            post.get(str(kept))
            if kept and kept.exists()
            else brief(paths, pane.cwd if pane else cwd or home, home, pane, beside)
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


def given(request: shapes.NewPane) -> dict[str, list[str]]:
    return checked(request.get("policy") or {})


def to_send(own: config.Config, request: shapes.NewPane) -> dict[str, list[str]]:
    """What a pane on another machine must not do. A path in the home here is one in the home there."""
    rules = Policy(deny=own.policy.deny, protect=own.policy.protect).adding(given(request))
    home = os.path.expanduser("~/")
    moved = [f"~/{rule.removeprefix(home)}" for rule in rules.protect if rule.startswith(home)]
    return {kind: each for kind, each in (("deny", [*rules.deny]), ("protect", [*rules.protect, *moved])) if each}


def _project_rules(found: project.Project, cwd: str) -> Rules:
    try:
        rules = checked(found.settings.policy)
    except Invalid as error:
        raise Invalid(f"{found.file}: {error.message}", error.fix) from None
    if protect := rules.pop("protect", None):
        roots = [found.root, *([checkout.root] if (checkout := locate(cwd)) else [])]
        rules |= {"project_protect": protect, "project_roots": [str(root) for root in roots]}
    return {kind: each for kind, each in rules.items() if found.trusted or kind != "allow"}


def _terms(hook: Hook) -> dict[str, object]:
    replies = {name: json.dumps(reply) for name, reply in hook.replies.items()}
    facts = {name: getattr(hook, name) for name in ("answers", "holds_back", "cut", "questions", "tool", "arguments")}
    return {**facts, "shells": dict(hook.shells), "replies": replies}
