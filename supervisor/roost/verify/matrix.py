"""docs/cli-vendor-matrix.md, from the vendors' specs and the results recorded with their fixtures."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from roost.catalog import registry
from roost.vendor import Vendor
from roost.verify import checks, fixture

Provenance = Mapping[str, Any]

TIERS = {
    "L1": ("detect", "launch"),
    "L2": ("turn", "tokens"),
    "L3": ("bind",),
    "L4": ("resume", "unknown_id"),
    "L5": ("policy",),
}
LIMITS = ("rate_limit", "refusals")
INTRODUCTION = """# Vendor matrix

`roost vendors matrix` writes this page from the plugins and from the results recorded in `fixtures/`.
`roost vendors verify VENDOR` runs the same contract on the version that you have installed, with no account.

`Tier` is what the real CLI has passed in a pane, and `Declared` is what its plugin claims. Tiers are cumulative.
**L0**: nothing is proven. **L1**: detected and launched. **L2**: turn ends, replies and tokens are read.
**L3**: the pane is bound to its session. **L4**: it resumes by id. **L5**: a hook applies the
[policy](policy.md) to every tool call, even with approvals off.
A cell is `live` if the real CLI passed against the scripted model on every version listed, and `FAILED` if any failed.
It is `not run` if a recording lacks that check, and `source` if the plugin was written from public source and never run
in a pane. `headless` is a reader that passed on a store which the real CLI wrote without a terminal.
"""
SETTINGS = """A `stock` check runs on the CLI's own defaults. Only the model's address and key, the answers to its
first-run questions, and the switches that keep it offline differ. A `tuned` check needs a CLI that asks before a tool
runs, gives up on a refused call at once, or has the settings that the check is about.
"""


def recordings(vendor: Vendor, fixtures: Path) -> list[Provenance]:
    found = (
        fixture.load(path.parent, "provenance") for path in sorted(fixtures.glob(f"{vendor.name}/*/provenance.json"))
    )
    return [provenance for provenance in found if provenance["evidence"] == "live"]


def row(vendor: Vendor, recorded: Sequence[Provenance]) -> dict[str, str]:
    def results(*names: str) -> list[str | None]:
        return [each["results"].get(name) for each in recorded for name in names]

    def evidence(claimed: object, *names: str) -> str:
        if any(map(fixture.is_failure, results(*names))):
            return "FAILED"
        if not claimed:
            return "–"
        if set(results(*names)) == {"pass"}:
            return "live"
        return "not run" if vendor.program.own or any(results("launch")) else "source"

    tier = registry.declared_tier(vendor)
    cells = {level: evidence(level <= tier, *names) for level, names in TIERS.items()}
    proven = max(takewhile(lambda level: cells[level] == "live", cells), default="L0")
    if any(results("headless")):
        cells["L2"] = "headless" if set(results("headless")) == {"pass"} else evidence(True, "headless")
    return {
        "Vendor": vendor.name,
        "Tier": proven,
        "Declared": tier,
        "Run on": ", ".join(each["version"] for each in recorded) or "–",
        **cells,
        "Approvals": evidence(any(ask.kind == "tool" for ask in vendor.asks), "approval", "denial"),
        "Steps": evidence(vendor.stores_steps, "steps"),
        "Interrupt": evidence(vendor.interrupt, "interrupt"),
        "Failures": evidence(vendor.failures, "failure"),
        "Limits": evidence(any(each.kind in ("rate_limited", "quota") for each in vendor.failures), *LIMITS),
        "MCP": evidence(vendor.mcp, "mcp"),
        "Gateway": evidence(vendor.gateway, "gateway"),
        "Sandbox": evidence(vendor.needs.folders, "sandbox"),
    }


def render(vendors: Iterable[Vendor], fixtures: Path) -> str:
    recorded = [(vendor, recordings(vendor, fixtures)) for vendor in vendors]
    parts = [
        INTRODUCTION,
        _table([row(*each) for each in recorded]),
        "## Known limits\n",
        *(_section(*each) for each in recorded),
        "## The contract\n",
        SETTINGS,
        _table([_described(check) for check in checks.ALL]),
    ]
    return "\n".join(parts)


def _described(check: checks.Check) -> dict[str, str]:
    settings = "tuned" if check in checks.TUNED else "stock"
    return {"Check": f"`{check.__name__}`", "Settings": settings, "What must hold": check.__doc__ or ""}


def _section(vendor: Vendor, recorded: Sequence[Provenance]) -> str:
    notes = [*vendor.limits, *(["roost marks its token counts as estimates."] if vendor.estimates else [])]
    results = [(each["version"], check, why) for each in recorded for check, why in each["results"].items()]
    notes += [f"`{check}` on {version}, {why}" for version, check, why in results if fixture.is_failure(why)]
    skipped = {check: why for _, check, why in results if why != "pass" and not fixture.is_failure(why)}
    notes += [f"Not checked, `{check}`: {why}" for check, why in skipped.items()]
    tuned = vendor.rehearsal.tuned if vendor.rehearsal else {}
    notes += [f"Not on stock settings, `{check}`: {why}" for check, why in tuned.items()]
    notes += [f"Recorded from {each['version']} on {each['platform']}, {each['date']}." for each in recorded]
    notes += [
        f"`{check}` was run alone on {each['version']}, on {alone['platform']}, {alone['date']}."
        for each in recorded
        for check, alone in each.get("run_alone", {}).items()
    ]
    return f"### {vendor.name}\n\n" + "".join(f"- {note}\n" for note in notes or ["None is known."])


def _table(rows: Sequence[Mapping[str, str]]) -> str:
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
