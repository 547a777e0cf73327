import asyncio
import os
import subprocess

import pytest

from roost.checkouts import snapshots, store
from roost.checkouts.location import locate
from roost.errors import TooLarge
from roost.sandbox.launcher import Environment
from roost.system.paths import Paths


@pytest.fixture
def take(tmp_path):
    """Takes a snapshot of the repository `shop`, which has no commit, and gives its files."""
    subprocess.run(["git", "init", "--quiet", tmp_path / "shop"], check=True)
    checkout = locate(tmp_path / "shop")
    git = store.borrowing(checkout, Paths.under(tmp_path), Environment({"PATH": os.environ["PATH"]}))

    async def files(go_on):
        tree = (await snapshots.Snapshots().take(git, checkout, go_on=go_on))["tree"]
        return (await git.do("list", "ls-tree", "-r", "--name-only", tree)).split()

    return lambda go_on=None: asyncio.run(files(go_on))


def test_a_file_that_changes_before_it_is_read_spoils_the_snapshot(take, tmp_path, monkeypatch):
    (file := tmp_path / "shop/draft").write_text("before")
    subprocess.run(["git", "add", "draft"], cwd=file.parent, check=True)
    monkeypatch.setattr(snapshots, "LARGE_INDEX", 0)
    assert take(lambda: None) == ["draft"]
    with pytest.raises(snapshots.Overtaken):
        take(lambda: file.write_text("after"))


def test_what_git_cannot_hold_is_passed_over(take, tmp_path):
    os.mkfifo(tmp_path / "shop/pipe")
    subprocess.run(["git", "init", "--quiet", tmp_path / "shop/nested"], check=True)
    (tmp_path / "shop/dangling").symlink_to("nowhere")
    assert take() == ["dangling"]


def test_too_much_that_is_not_committed_is_refused(take, tmp_path):
    for number in range(21):
        with open(tmp_path / f"shop/{number}", "wb") as sparse:
            sparse.truncate(snapshots.LARGEST_FILE)
    with pytest.raises(TooLarge, match="200 MiB"):
        take()
