"""The soak's count of descriptors shows a leak, and not the connections that threads keep."""

import subprocess
import sys

import psutil
import pytest

from benchmarks.soak import leaks

HOLDING = "import sys; held = [open(name, 'a') for name in sys.argv[1:]]; print(flush=True); sys.stdin.read()"


def counted(home, names):
    """Of a process that has one thread."""
    command = [sys.executable, "-c", HOLDING, *names]
    with subprocess.Popen(command, cwd=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        return leaks.descriptors(psutil.Process(holder.pid), home.resolve())


@pytest.mark.parametrize(
    ("names", "more"),
    [(["a.db", "a.db-wal"], 0), (["a.db", "a.db-wal"] * 3, 4), (["a.jsonl", "b.jsonl"], 2), (["../roost.db"], 1)],
)
def test_only_one_connection_for_each_thread_to_a_store_goes_uncounted(tmp_path, names, more):
    (home := tmp_path / "home").mkdir()
    assert counted(home, names) - counted(home, []) == more
