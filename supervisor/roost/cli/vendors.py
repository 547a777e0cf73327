"""`roost vendors`: which agent CLIs are here, and proof of what works with them."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import click

from roost.cli.output import json_option, note, pass_down, print_json, print_table, print_text
from roost.errors import Invalid
from roost.system.paths import Paths

if TYPE_CHECKING:
    from roost import shapes
    from roost.verify.contract import Result

FIXTURES = Path("fixtures")
LEGEND = """
TIER is what the real CLI has passed in a pane, and DECLARED is what its plugin claims.
L0 nothing proven · L1 starts · L2 replies and tokens · L3 bound to its session · L4 resumes · L5 a hook guards it"""


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def vendors(ctx: click.Context, as_json: bool) -> None:
    """List the agent CLIs, or verify one with no account."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_, as_json=as_json)
    else:
        pass_down(ctx, as_json=as_json)


@vendors.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List what is installed, and how to install the rest."""
    from roost.catalog.survey import survey

    rows = survey(Paths.current(), os.environ)
    if as_json:
        return print_json(rows)
    rows.sort(key=lambda row: row["path"] is None)
    print_table(
        ("VENDOR", "VERSION", "TIER", "DECLARED", "NOTE"),
        [
            (
                row["name"],
                row["version"],
                row["tier"],
                row["declared"],
                _trouble(row) or row["path"],
            )
            for row in rows
        ],
    )
    return print_text(LEGEND)


@vendors.command()
@click.argument("names", metavar="[VENDOR[@VERSION]]...", nargs=-1)
@click.option("--install", is_flag=True, help="Fetch the makers' pinned package into roost's cache, and verify that.")
@click.option("--record", is_flag=True, help="Write the results to fixtures/VENDOR/VERSION/ under the current folder.")
@click.option(
    "--only",
    metavar="CHECK",
    multiple=True,
    help="Run this check alone. May be repeated. With --record, it joins an earlier recording.",
)
@click.option("--timeout", type=click.FloatRange(1, 500), default=180, show_default=True, help="Seconds for each wait.")
@json_option
def verify(
    names: tuple[str, ...], install: bool, record: bool, only: tuple[str, ...], timeout: float, as_json: bool
) -> None:
    """Check that roost works with a CLI, by default with all installed.

    Each runs in a scratch home, against a scripted model, with loopback as its whole network. Exits 1 if a check fails.
    A version that passes is remembered, and no longer counts as drift.
    """
    from roost.catalog import drift
    from roost.verify import contract, executables, fixture
    from roost.verify.stage import Stage
    from roost.verify.trial import Trial

    if unknown := [check for check in only if check not in contract.NAMES]:
        raise Invalid(f"No check is named {unknown[0]!r}.", f"They are: {', '.join(contract.NAMES)}.")
    roles = executables.cast(names, fetch=install)
    executables.close_doors()
    say, reports = note if as_json else print_text, []
    for role in roles:
        say(f"{role.vendor.name}: {role.executable}")
        with Stage({role.vendor.name: role.executable}) as stage:
            trial, results = Trial(role.vendor, role.rehearsal, stage, timeout), []
            for result in contract.run(trial, only):
                results.append(result)
                say(_described(result))
            passed = all(result["verdict"] != "fail" for result in results)
            say(f"{role.vendor.name} {trial.version or '(no version)'} {'passed' if passed else 'FAILED'}.")
            if passed and trial.version and not only and not role.rehearsal.headless:
                drift.remember(Paths.current(), role.vendor, trial.version)
            if only and record:
                asked = [result for result in results if result["check"] in only]
                note(f"Added to {fixture.record_some(trial, asked, FIXTURES)}.")
            elif passed and record:
                note(f"Recorded in {fixture.record(trial, results, FIXTURES)}.")
            elif record and trial.version and FIXTURES.is_dir():  # or the matrix would go on showing a pass
                note(f"The failure is recorded in {fixture.record_failure(trial, results, FIXTURES)}.")
        reports.append({"vendor": role.vendor.name, "version": trial.version, "passed": passed, "checks": results})
    if as_json:
        print_json(reports)
    sys.exit(0 if all(report["passed"] for report in reports) else 1)


@vendors.command()
@json_option
def matrix(as_json: bool) -> None:
    """Print the support matrix as Markdown. It comes from the plugins and the recordings in ./fixtures."""
    from roost.catalog import registry
    from roost.verify.matrix import recordings, render, row

    if not FIXTURES.is_dir():
        raise Invalid("There is no fixtures folder here, and it holds the evidence.", "Run this in roost's checkout.")
    loaded = registry.load_all()[0]
    if as_json:
        print_json([row(vendor, recordings(vendor, FIXTURES)) for vendor in loaded])
    else:
        print_text(render(loaded, FIXTURES).removesuffix("\n"))


def _trouble(row: shapes.Vendor) -> str | None:
    """A column of missing CLIs need only say how to get each."""
    return f"not installed: {row['install']}" if "install" in row else row["problem"] or row["drift"]


def _described(result: Result) -> str:
    detail = result["why"] or f"{result['seconds']:.1f} s"
    line = f"  {'FAIL' if result['verdict'] == 'fail' else result['verdict']}  {result['check']:<15} {detail}"
    return f"{line}\n{indent(result['screen'], '    │ ', bool)}" if result["screen"] else line
