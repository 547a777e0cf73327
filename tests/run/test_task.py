"""What a task may be, and that anything else is refused before a launch."""

import json
import os
import signal

import pytest

from roost.errors import RoostError
from roost.run import task
from support import PATIENCE

GOOD = {"version": 1, "taskId": "t-1", "vendor": "goose", "prompt": "héllo", "maxDurationMs": 1500}


def load(raw):
    parsed = task.parse(task.decode(raw))
    task.check(parsed, None)
    return parsed


def changed(**fields):
    return json.dumps({name: value for name, value in (GOOD | fields).items() if value is not ...}).encode()


@pytest.mark.parametrize("raw", [changed(), b"\xef\xbb\xbf" + changed().replace(b", ", b",\r\n") + b"\r\n"])
def test_a_task_reads_the_same_however_it_was_saved(raw):
    assert load(raw) == task.Task("t-1", "goose", "héllo", 1.5)


REFUSALS = [
    *((changed(**{name: ...}), f"lacks {name}") for name in GOOD),
    *((changed(**{name: None}), f"{name} must be") for name in GOOD),
    (changed(cwd="/"), "unknown field 'cwd'"),
    (changed()[:-1] + b', "prompt": "again"}', "'prompt' twice"),
    (changed() + b"{}", "Extra data"),
    (changed(version=True), "version must be an integer"),
    (changed(version=2), "version must be 1"),
    *((changed(maxDurationMs=bad), "maxDurationMs must be") for bad in (0, -1, 1.5, "5", float("nan"), 10**30)),
    *((changed(taskId=bad), "taskId must") for bad in ("", " ", "x" * 257, 7)),
    (changed(vendor="shell"), "cannot run a task"),
    (changed(vendor="gose"), "Did you mean goose"),
    (changed(prompt=" "), "empty"),
    (changed(prompt="a\x1b[201~"), "control character"),
    *((changed(prompt=bad), "like a command") for bad in ("/mode auto", " /exit", "!touch x")),
    (b"", "not one JSON object"),
    (b"[]", "must be a JSON object"),
    (b"[" * 200_000, "nests too deeply"),
    (b"1" * 5000, "too long a number"),
    (b'{"a": "\xe9"}', "not UTF-8"),
]


@pytest.mark.parametrize(("raw", "why"), REFUSALS, ids=[why for _, why in REFUSALS])
def test_a_bad_task_is_refused_by_its_cause(raw, why):
    with pytest.raises(RoostError, match=why):
        load(raw)


def test_the_size_limit_is_exact(tmp_path):
    path = tmp_path / "task.json"
    path.write_bytes(changed().ljust(1 << 20))
    assert load(task.read(str(path))).id == "t-1"
    path.write_bytes(changed().ljust((1 << 20) + 1))
    with pytest.raises(RoostError, match="over 1 MiB"):
        task.read(str(path))


@pytest.mark.parametrize(
    ("args", "task_id", "why"),
    [
        (("--task", "-", "--vendor", "claude"), "t-1", "allows only claude"),
        (("--task", "absent.json"), None, "No such file"),
        (("goose", "fix", "the", "bug"), None, "one quoted PROMPT"),
    ],
)
def test_a_refusal_is_a_result_too_and_starts_nothing(bare, args, task_id, why):
    done = bare.run("run", *args, input=changed().decode())
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["taskId"], result["usage"]) == (2, "invalid", task_id, None)
    assert why in result["error"]["said"]
    assert why in done.stderr
    assert not bare.paths.state.exists()


@pytest.mark.parametrize(
    ("number", "code", "said"), [(signal.SIGALRM, 2, "did not end within 10 s"), (signal.SIGTERM, 143, "SIGTERM")]
)
def test_input_that_never_ends_gives_way_to_the_timer_and_to_a_signal(bare, number, code, said):
    os.mkfifo(bare.project / "pipe")
    with bare.popen("run", "--task", "pipe") as process, (bare.project / "pipe").open("w"):
        process.send_signal(number)
        assert said in json.loads(process.communicate(timeout=PATIENCE)[0])["error"]["said"]
    assert process.returncode == code
