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

`roost vendors matrix` writes this page from the plugins and the recordings in `fixtures/`. With `--json`, it gives the
evidence for each tier and feature. A recording's `provenance.json` has its date, its platform, and why any check was
left out.

The tier is what the real CLI has passed in a pane, against a scripted model. Each tier includes the lower ones.

| Tier | What is proven |
| --- | --- |
| L0 | Nothing. The plugin was written from public source, and has never run a turn in a pane |
| L1 | The CLI is detected and launched |
| L2 | Turn ends, replies and tokens are read |
| L3 | The pane is bound to its session |
| L4 | It resumes by id |
| L5 | A hook applies [the policy](policy.md) to every tool call, even with approvals off |

A CLI above L0 has also passed the checks of approvals, steps, interrupts, failures, limits, MCP, the gateway and the
sandbox, unless the last column says otherwise.
"""
CONTRACT = """`roost vendors verify` runs these checks, and `--only` takes their names. The docstring of each, in
`supervisor/roost/verify/checks/`, says what must hold.

These run on the CLI's own defaults. Only the model's address and key, the answers to its first-run questions, and the
switches that keep it offline differ: {stock}.

These need a CLI that asks before a tool runs, gives up on a refused call at once, or has the settings that the check is
about: {tuned}.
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
        _table([_summary(row(*each)) for each in recorded]),
        "## Known limits\n",
        *(_section(*each) for each in recorded),
        "## The contract\n",
        CONTRACT.format(
            stock=_names(check for check in checks.ALL if check not in checks.TUNED),
            tuned=_names(check for check in checks.ALL if check in checks.TUNED),
        ),
    ]
    return "\n".join(parts)


def _summary(cells: Mapping[str, str]) -> dict[str, str]:
    """A row with only the features that fall short. At L0 that would be all of them."""
    short = []
    for cell, words in (("FAILED", "FAILED"), ("not run", "Not run"), ("–", "Lacks")):
        if names := [name for name, value in cells.items() if value == cell and name not in (*TIERS, "Run on")]:
            short.append(f"{words}: {', '.join(name if name.isupper() else name.lower() for name in names)}")
    exceptions = f"Its plugin claims {cells['Declared']}" if cells["Tier"] == "L0" else ". ".join(short)
    return {name: cells[name] for name in ("Vendor", "Tier", "Run on")} | {"Exceptions": exceptions}


def _names(some: Iterable[checks.Check]) -> str:
    return ", ".join(f"`{check.__name__}`" for check in some)


def _section(vendor: Vendor, recorded: Sequence[Provenance]) -> str:
    notes = [*vendor.limits, *(["roost marks its token counts as estimates."] if vendor.estimates else [])]
    results = [(each["version"], check, why) for each in recorded for check, why in each["results"].items()]
    notes += [f"`{check}` on {version}, {why}" for version, check, why in results if fixture.is_failure(why)]
    tuned = vendor.rehearsal.tuned if vendor.rehearsal else {}
    notes += [f"Not on stock settings, `{check}`: {why}" for check, why in tuned.items()]
    return f"### {vendor.name}\n\n" + "".join(f"- {note}\n" for note in notes or ["None is known."])


def _table(rows: Sequence[Mapping[str, str]]) -> str:
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
