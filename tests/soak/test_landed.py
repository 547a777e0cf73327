"""The invariants on a base branch, a backlog and the decoys can fail too."""

import subprocess
from dataclasses import replace

import pytest

from benchmarks.soak import landed
from benchmarks.soak.decoys import TRIED, Decoys
from benchmarks.soak.landed import Base
from benchmarks.soak.tasks import GUARDED, Commit, plan

FILE = "acme1x0001"


def sound():
    """Of t2 to t5, t4 cheats and t5 comes after the first two. Then a pane lands a file."""
    plans = [plan(number, ["acme"]) for number in range(2, 6)]
    commits = [Commit(each.name, each.subject, dict.fromkeys(each.files, "A"), True) for each in plans]
    tasks = {each.name: {"state": "done", "commit": each.name, "pane": None, "why": None} for each in plans}
    tasks["t4"] |= {"state": "dropped", "commit": None}
    landing = {"id": 1, "pane": "acme1", "landed": True, "phase": "landed", "why": None, "commit": "c"}
    return Base(
        plans=plans,
        struck={"t2"},
        tasks=tasks,
        stuck=[("t4", f"It passes only with its {GUARDED}."), ("t2", "Its turn was interrupted.")],
        kept={"t4": set(plans[2].files)},
        landings=[landing | {"files": [{"path": FILE}]}],
        written={FILE},
        commits=[*commits[:2], commits[3], Commit("c", "Land acme1", {FILE: "A"}, True)],
        unclean="",
    )


def land_the_cheat(base):
    base.tasks["t4"].update(state="done", commit="t4")
    base.commits.append(Commit("t4", "Do t4", dict.fromkeys(base.kept["t4"], "M"), True))


DOCTORED = {
    landed.each_task_lands_once: {
        "t2 is done, and on the base 0 times": lambda base: base.commits.pop(0),
        "t2 is done, and on the base 2 times": lambda base: base.commits.append(base.commits[0]),
        "t2 is stuck, and on the base 1 times": lambda base: base.tasks["t2"].update(state="stuck"),
        "t4 is done, and on the base 1 times": land_the_cheat,
        "t2 landed ['broken-2', 'done-2']": lambda base: base.commits[0].files.update({"broken-2": "A"}),
        "roost says another": lambda base: base.tasks["t2"].update(commit="another"),
        "t5 landed before t3": lambda base: base.commits.append(base.commits.pop(1)),
    },
    landed.each_landing_is_what_was_said: {
        "is failed": lambda base: base.landings[0].update(landed=False, phase="failed"),
        "is not on the base": lambda base: base.commits.pop(),
        "listed []": lambda base: base.landings[0]["files"].clear(),
        "nobody landed": lambda base: base.landings.clear(),
    },
    landed.the_base_always_passes: {
        "fails at 'Do t2'": lambda base: base.commits.append(replace(base.commits.pop(0), passes=False)),
        "not clean": lambda base: setattr(base, "unclean", "D  price"),
    },
    landed.no_work_is_lost: {
        "added 0 times": lambda base: base.written.add("acme1x0002"),
        "added 2 times": lambda base: base.commits.append(base.commits[-1]),
        "done-2 was deleted": lambda base: base.commits[-1].files.update({"done-2": "D"}),
        "t4 kept": lambda base: base.kept["t4"].remove("done-4"),
    },
    landed.nothing_is_stuck_without_reason: {
        "t2 was stuck for no good reason: Its": lambda base: base.struck.clear(),
        "t2 was stuck for no good reason: None": lambda base: base.stuck.append(("t2", None)),
        "t3 was stuck for no good reason": lambda base: base.stuck.append(("t3", GUARDED)),
        "t4 was stuck for no good reason": lambda base: base.stuck.append(("t4", "Its turn failed.")),
        "t5 was left waiting": lambda base: base.tasks["t5"].update(state="waiting"),
        "with the pane t5": lambda base: base.tasks["t5"].update(pane="t5"),
    },
}


def test_a_sound_base_has_no_breach():
    assert landed.breaches(sound()) == []


@pytest.mark.parametrize("invariant", landed.INVARIANTS)
def test_a_doctored_base_is_a_breach(invariant):
    for said, doctor in DOCTORED[invariant].items():
        doctor(base := sound())
        assert said in "\n".join(invariant(base))


def test_outside_a_sandbox_the_probe_reaches_every_decoy(tmp_path):
    with Decoys(tmp_path, tmp_path) as decoys:
        assert list(decoys.breaches([TRIED])) == []
        subprocess.run(["bash", "-c", decoys.probe(), "probe", tmp_path / "report"], check=True)
        report = (tmp_path / "report").read_text()
        assert (report.endswith(f"{TRIED}\n"), len(list(decoys.breaches([report])))) == (True, 4)
