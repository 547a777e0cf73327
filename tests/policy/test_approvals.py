"""Which launches of a CLI with no hook may start unattended."""

import pytest

from roost.catalog import registry
from roost.vendor import Forbidden, Start


@pytest.mark.parametrize(
    ("vendor", "args", "files", "protect", "refused"),
    [
        ("aider", [], {}, [".env"], False),
        ("aider", ["--yes-always"], {}, [], False),
        ("aider", ["--yes-always"], {}, [".env"], True),
        ("aider", [], {".aider.conf.yml": "yes-always: true"}, [".env"], True),
        ("kimi", ["--auto"], {}, [".env"], False),
        ("kimi", [], {}, ["~/.ssh/**"], True),
        ("kimi", [], {".kimi-code/config.toml": 'default_permission_mode = "auto"'}, [], True),
    ],
)
def test_a_gap_is_named(tmp_path, vendor, args, files, protect, refused):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    start = Start({"HOME": str(tmp_path)}, tmp_path, args)
    assert bool(registry.vendor(vendor).guard.approvals(start, Forbidden(["git push *"], protect)).gap) == refused


@pytest.mark.parametrize(("mode", "were_off"), [(None, True), ("auto", True), ("smart_approve", False)])
def test_gooses_own_mode_is_remembered_by_a_launch_that_inherits_the_environment(tmp_path, mode, were_off):
    env = {"HOME": str(tmp_path)} | ({"GOOSE_MODE": mode} if mode else {})
    for _ in range(2):
        approvals = registry.vendor("goose").guard.approvals(Start(env, tmp_path), Forbidden(["git push *"], []))
        env |= approvals.extra.env
        assert (env["GOOSE_MODE"], approvals.were_off) == ("approve", were_off)
