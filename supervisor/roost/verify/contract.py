"""Runs the contract's checks on one real CLI."""

import subprocess
import time
from collections.abc import Collection, Iterator
from typing import Literal, TypedDict

from roost.errors import RoostError
from roost.vendor import Rehearsal, Setup
from roost.verify import checks
from roost.verify.trial import Inapplicable, Trial

NAMES = [check.__name__ for check in checks.ALL]


class Result(TypedDict):
    check: str
    verdict: Literal["pass", "fail", "skip"]
    why: str | None
    screen: str | None  # on a failure
    seconds: float


def checks_for(rehearsal: Rehearsal) -> tuple[checks.Check, ...]:
    return checks.HEADLESS if rehearsal.headless else checks.INTERACTIVE


def run(trial: Trial, only: Collection[str] = ()) -> Iterator[Result]:
    """Each check's result as it comes. `only` names the checks to run, after `detect`."""
    with trial.stage.changed(trial.rehearsal.custom or Setup()):  # a CLI finds its commands as it starts
        yield from _results(trial, only)


def _results(trial: Trial, only: Collection[str]) -> Iterator[Result]:
    stopped_by = None
    for check in checks_for(trial.rehearsal):
        name = check.__name__
        if only and name not in only and name != "detect":
            continue
        began = time.monotonic()
        result = Result(check=name, verdict="pass", why=None, screen=None, seconds=0)
        try:
            if reason := stopped_by or trial.rehearsal.skip.get(name):
                raise Inapplicable(reason)
            check(trial)
        except Inapplicable as lack:
            result["verdict"], result["why"] = "skip", str(lack)
        except (RoostError, subprocess.TimeoutExpired) as breach:
            result["verdict"], result["why"], result["screen"] = "fail", str(breach), trial.screens()
            stopped_by = f"It failed {name}." if check in checks.VITAL else None
            trial.remove_panes()  # whatever went wrong must not fail the next check too
        result["seconds"] = round(time.monotonic() - began, 1)
        yield result
    trial.remove_panes()
