"""Forked workers, in a process of their own: the tests' own has threads."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Workers are forked only on Linux")
SCRIPT = """
import itertools, multiprocessing, os
from contextlib import closing
from roost.errors import Unavailable
from roost.history import workers
seen = []
try:
    with closing(workers.in_order(lambda job: {work}, range({jobs}), 3)) as results:
        for result in itertools.islice(results, {wanted}):
            seen.append(result[0])
except Unavailable as error:
    print(error.message)
print(len(seen), seen == list(range(len(seen))), multiprocessing.active_children())
"""


def printed(work, jobs, wanted=None):
    script = SCRIPT.format(work=work, jobs=jobs, wanted=wanted)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return (done.stdout + done.stderr).splitlines()


@pytest.mark.parametrize("jobs", [1, 101])
def test_results_come_in_order_though_they_are_larger_than_a_pipe(jobs):
    assert printed("(job, bytes(job % 2 * 500_000))", jobs) == [f"{jobs} True []"]


def test_a_caller_that_stops_early_leaves_no_worker():
    assert printed("(job, bytes(100_000))", 1000, wanted=5) == ["5 True []"]


def test_a_worker_that_is_killed_costs_only_what_follows():
    said = printed("os.kill(os.getpid(), 9) if job == 43 else (job,)", 100)
    assert said == ["A process that was reading the history has died.", "40 True []"]
