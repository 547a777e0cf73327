"""`roost doctor`."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import click

import roost
from roost.cli.daemon import stop_daemon
from roost.cli.output import json_option, print_json
from roost.client import Client
from roost.errors import RoostError
from roost.system.paths import Paths
from roost.text import excerpt, inert

if TYPE_CHECKING:
    from roost import shapes

COLORS = {"ok": "green", "warn": "yellow", "fail": "red"}
ANSWER_LIMIT = 5  # seconds
LOW_ROOM = 100 << 20


class Finding(NamedTuple):
    status: Literal["ok", "warn", "fail"]
    check: str
    says: str
    fix: str = ""


@click.command()
@click.option("--repair", is_flag=True, help="Set a damaged database aside, and take in the panes that still run.")
@json_option
def doctor(repair: bool, as_json: bool) -> None:
    """Check the whole set-up, and say what to do.

    Exits 1 if something is broken. A warning alone does not count.
    """
    paths = Paths.current()
    # The folders come before the daemon, whose start would mend the state folder's mode.
    findings = [_config(paths), *_folders(paths), _database(paths, repair), _engine(), _sandbox(paths), _seal()]
    daemon, diagnostics = _daemon(paths)
    findings.append(daemon)
    if findings[0].status != "fail":
        findings += _vendors(diagnostics["vendors"] if diagnostics else _survey(paths))
    if diagnostics:
        findings += (each for each in _running(diagnostics) if findings[0].says not in each.says)
    healthy = all(finding.status != "fail" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": [finding._asdict() for finding in findings], "diagnostics": diagnostics})
    else:
        _print(findings)
    sys.exit(0 if healthy else 1)


def _print(findings: list[Finding]) -> None:
    width = max(len(finding.check) for finding in findings)
    for status, check, says, fix in findings:
        click.echo(f"{click.style(status.ljust(4), fg=COLORS[status])}  {check:<{width}}  {excerpt(says, 1000)}")
        if fix:
            click.echo(f"{'':<{width + 8}}{inert(fix)}")


def _config(paths: Paths) -> Finding:
    from roost import config
    from roost.catalog import SHELL, registry

    try:
        loaded = config.load(paths.config)
    except RoostError as error:
        return Finding("fail", "config", error.message, error.fix or "Mend the file, or move it away.")
    try:
        for name in sorted({*loaded.vendors, *(each.vendor for each in loaded.accounts.values())} - {SHELL}):
            registry.vendor(name)
    except RoostError as error:
        return Finding("warn", "config", f"{paths.config} has settings that are not used. {error.message}", error.fix)
    return Finding("ok", "config", f"{paths.config}{'' if paths.config.exists() else ' is absent, so defaults apply'}")


def _database(paths: Paths, repair: bool) -> Finding:
    from roost.records import upkeep

    if (damage := upkeep.damage(paths.database)) is None:
        return Finding("ok", "database", str(paths.database))
    if not repair:
        fix = "`roost doctor --repair` keeps the file under another name, and takes in the panes that still run."
        return Finding("fail", "database", damage, fix)
    stop_daemon(paths)
    kept = upkeep.set_aside(paths.database)
    return Finding("warn", "database", f"The damaged file is now {kept}.", "Queues, teams and budgets start afresh.")


def _folders(paths: Paths) -> Iterator[Finding]:
    for name, folder in (("state", paths.state), ("cache", paths.cache)):
        nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            yield Finding("fail", name, f"{nearest} is not a folder that you can write to.", "Set ROOST_HOME to one.")
        elif (room := shutil.disk_usage(nearest).free) < LOW_ROOM:
            yield Finding("warn", name, f"{folder} has only {room >> 20} MiB of room.", "Free some.")
        else:
            yield Finding("ok", name, str(folder))
    for path, mode in ((paths.state, 0o700), (paths.socket, 0o600), (paths.state / "token", 0o600)):
        yield from _private(path, mode)


def _private(path: Path, mode: int) -> Iterator[Finding]:
    if not os.path.exists(path):
        return
    stat = path.stat()
    if stat.st_uid != os.geteuid():
        yield Finding("fail", "privacy", f"{path} belongs to another user.", "Set ROOST_HOME to a folder of your own.")
    elif stat.st_mode & 0o077:
        says = f"{path} has mode {stat.st_mode & 0o777:o}, which lets other users in."
        yield Finding("fail", "privacy", says, f"Run `chmod {mode:o} {shlex.quote(str(path))}`.")


def _engine() -> Finding:
    from roost.terminal.engines import engine

    chosen = os.environ.get("ROOST_SCREEN")
    try:
        screen = engine(chosen)(80, 24, 0)
        screen.feed(b"\x1b[1mroost")
        if screen.text() != "roost":
            raise ValueError(f"it drew {screen.text()!r}")
    except Exception as error:  # a native library can fail to load in many ways
        return Finding("fail", "screen", f"The engine fails: {error}.", "Reinstall roost, or set ROOST_SCREEN=pyte.")
    if "pyte" not in type(screen).__module__:
        return Finding("ok", "screen", "libghostty-vt")
    if chosen == "pyte":
        return Finding("ok", "screen", "pyte, as ROOST_SCREEN says")
    return Finding(
        "warn", "screen", "pyte, which is slower under heavy output.", "Install pyghostty, if it has a wheel."
    )


def _sandbox(paths: Paths) -> Finding:
    from roost.sandbox import proof

    try:
        proven = proof.prove(paths)
    except RoostError as error:
        return Finding("warn", "sandbox", f"{error.message} `--sandbox` and confined checks will not start.", error.fix)
    caches = "" if proven.overlays else "; caches start empty in it, as it has no overlays here"
    return Finding("ok", "sandbox", f"{proven.path} held its decoys{caches}")


def _seal() -> Finding:
    import subprocess

    trial = "from roost.verify.network_seal import seal; raise SystemExit(not seal())"
    if subprocess.run([sys.executable, "-P", "-c", trial], capture_output=True).returncode == 0:
        return Finding("ok", "offline", "`roost vendors verify` and `roost demo` can cut a CLI off the network")
    says = "`roost vendors verify` and `roost demo` cannot cut a CLI off the network here. Panes are not affected."
    return Finding("warn", "offline", says, "That takes Linux, with unprivileged user namespaces allowed.")


def _daemon(paths: Paths) -> tuple[Finding, shapes.Diagnostics | None]:
    try:
        daemon = Client(patience=ANSWER_LIMIT).daemon()  # one that hangs is a finding too
        if daemon["version"] != roost.__version__:
            says = f"It is {daemon['version']}, and this command is {roost.__version__}."
            return Finding("warn", "daemon", says, "Upgrade this roost too, or run the newer one."), None
        return Finding("ok", "daemon", f"roost {daemon['version']}, pid {daemon['pid']}"), Client().diagnostics()
    except RoostError as error:
        fix = f"Read {paths.log}. If it hangs, kill the `roost.daemon` process; the panes run on."
        return Finding("fail", "daemon", error.message, fix), None


def _survey(paths: Paths) -> list[shapes.Vendor]:
    from roost.catalog.survey import survey

    return survey(paths, os.environ)


def _vendors(vendors: list[shapes.Vendor]) -> Iterator[Finding]:
    absent = [vendor["name"] for vendor in vendors if "install" in vendor]
    for vendor in vendors:
        if vendor["name"] not in absent:
            trouble = vendor["problem"] or vendor["drift"]
            yield Finding(
                "warn" if trouble else "ok", vendor["name"], trouble or f"{vendor['version']}, {vendor['path']}"
            )
    if all(vendor["path"] in (None, sys.executable) for vendor in vendors):  # an adapter runs on roost's own Python
        yield Finding("warn", "vendors", "No agent CLI is on PATH.", "`roost vendors` says how to install each.")
    elif absent:
        yield Finding("ok", "vendors", f"not installed: {', '.join(absent)}")


def _running(found: shapes.Diagnostics) -> Iterator[Finding]:
    if listener := found["listener"]:
        yield Finding("ok", "listener", listener["url"])
    for reader in found["readers"]:
        for problem in reader["problems"]:
            yield Finding("warn", "store", problem, f"Run `roost vendors verify {reader['vendor']}`.")
        if not reader["problems"]:
            yield Finding("ok", "store", f"{reader['vendor']}, {reader['location']}")
    told = {problem for reader in found["readers"] for problem in reader["problems"]}
    for each in found["problems"]:
        if each["pane"] is None:
            yield Finding("fail", "daemon", each["says"])
        elif each["says"] not in told:
            yield Finding("warn", "pane", f"{each['pane']}: {each['says']}", f"See `roost explain {each['pane']}`.")
    for pane, prompt in {prompt["pane"]: prompt for prompt in reversed(found["stuck"])}.items():
        says = f"Prompt {prompt['id']} for {pane} is stuck. {prompt['why']}"
        yield Finding("warn", "queue", says, f"`roost queue {pane}` lists, cancels and retries.")
    start = found["last_start"]
    yield Finding(
        "ok", "start", " ".join([f"Adopted {', '.join(start['adopted']) or 'no panes'}.", *start["repaired"]])
    )
    if lost := ", ".join(start["lost"]):
        yield Finding(
            "warn", "start", f"Ended while no daemon ran: {lost}.", "`roost restore` brings back any cut off."
        )
