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
    """Each check's result as it comes, those on stock settings first. `only` names the checks after `detect`."""
    rehearsal, failed = trial.rehearsal, list[checks.Check]()
    chosen = [check for check in checks_for(rehearsal) if not only or check.__name__ in (*only, "detect")]
    tuned = [check for check in chosen if check in checks.TUNED or check.__name__ in rehearsal.tuned]
    with trial.stage.changed(rehearsal.custom or Setup()):  # a CLI finds its commands as it starts
        with trial.on_stock_settings():
            yield from (_result(trial, check, failed) for check in chosen if check not in tuned)
        yield from (_result(trial, check, failed) for check in tuned)
        trial.remove_panes()


def _result(trial: Trial, check: checks.Check, failed: list[checks.Check]) -> Result:
    began = time.monotonic()
    result = Result(check=check.__name__, verdict="pass", why=None, screen=None, seconds=0)
    stopped_by = next((f"It failed {each.__name__}." for each in failed if each in checks.VITAL), None)
    try:
        if reason := stopped_by or trial.rehearsal.skip.get(check.__name__):
            raise Inapplicable(reason)
        check(trial)
    except Inapplicable as lack:
        result["verdict"], result["why"] = "skip", str(lack)
    except (RoostError, subprocess.TimeoutExpired) as breach:
        result["verdict"], result["why"], result["screen"] = "fail", str(breach), trial.screens()
        failed.append(check)
        trial.remove_panes()  # whatever went wrong must not fail the next check too
    result["seconds"] = round(time.monotonic() - began, 1)
    return result
