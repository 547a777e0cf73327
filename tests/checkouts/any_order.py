"""Random edits, turns, undos, landings, removals, kills and full disks. test_any_order.py runs it, with a seed.

It runs in a mount namespace, so that the repository and roost's state can be on small disks. A `git` on the daemon's
PATH counts its runs, and at a chosen one kills the daemon or fills a disk.
"""

import itertools
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from repositories import Repository, contents
from roost.errors import RoostError
from roost.verify.stage import Stage
from support import Roost, eventually

FILES = ("a.txt", "b.txt", "sub/c.txt", "book.nb", "ignored.log")
TRAP = """#!/bin/sh
if [ "$1" = --no-optional-locks ] && [ -s {trap} ] && read left fault < {trap}; then
  case "$*" in *$left*) : > {trap}; eval "$fault";; esac
fi
exec {git} "$@"
"""
# The runs of git at which a fault may strike each action.
MOMENTS = {
    "undo": ("write-tree", "check-ignore", "checkout-index*--force", "checkout-index*--force"),
    "land": (
        "pack-objects",
        "commit-msg",
        "diff*--no-renames",
        "shop?restore",
        "refs/heads/main?[0-9a-f]",
        "--ff-only",
        "reset*--mixed",
        "[eo]?restore",
    ),
    "discard": ("pack-objects", "update-ref", "ls-tree*-r", "worktree*remove"),
}


class World:
    def __init__(self, roost, chance, disks):
        self.roost, self.client, self.chance, self.disks = roost, roost.client, chance, disks
        self.serial, self.trap, self.shown, self.done = itertools.count(), roost.home / "trap", {}, set()
        (roost.bin / "git").write_text(TRAP.format(trap=self.trap, git=shutil.which("git")))
        (roost.bin / "git").chmod(0o755)
        self.repo = repo = Repository(roost, roost.project / "shop")
        repo.git("config", "filter.strip.clean", "sed /^output/d")
        repo.commit(".gitattributes", "*.nb filter=strip\nb.txt text=auto\n"), repo.commit(".gitignore", "*.log\n")
        for name in FILES[:-1]:
            repo.commit(name, "".join(f"{name} {line}\n" for line in range(40)))
        repo.configure("check = 'git rev-parse HEAD^{tree}; git status --porcelain; test ! -e breaks'")

    def edit(self):
        """A line of shell that changes a file. Each line that it writes is like no other."""
        name, line = self.chance.choice(FILES), f"{self.chance.choice(('text', 'output'))} {next(self.serial)}"
        line += "\\r" * (name == "b.txt")
        return "mkdir -p sub; " + self.chance.choice(
            [
                f"printf '{line}\\n' >> {name}",
                f"printf '{line}\\n' | cat - {name} > new; mv new {name}",
                f"yes '{line}' | head -3000 > made-{next(self.serial)}",
                f"printf '{line}\\n' >> {name}; git add -A; git commit -qm Work",
                f"rm -f {name}",
            ]
        )

    def by_hand(self, folder):
        subprocess.run(self.edit(), shell=True, cwd=folder, env=self.roost.env, capture_output=True)

    def lines_in(self, *folders):
        files = (each for folder in folders for each in contents(folder).values())
        return {line for content, _ in files for line in content.split(b"\n")}

    def at_hand(self):
        """Every line in a checkout, in the trash, or in a commit that a ref leads to."""
        listed = self.repo.git("rev-list", "--all", "--objects", "--no-object-names").encode()
        stored = subprocess.check_output(["git", "cat-file", "--batch"], input=listed + b"\n", cwd=self.repo.folder)
        folders = [self.repo.folder, self.roost.paths.state / "trash", *self.folders().values()]
        return {*stored.split(b"\n"), *self.lines_in(*folders, *self.repo.folder.glob(".git/**/roost-replaced"))}

    def folders(self):
        return {tree["branch"]: Path(tree["path"]) for tree in self.client.worktrees()}

    def as_commit(self, folder):
        script = "export GIT_INDEX_FILE=$HOME/index; git read-tree HEAD; git add -A"
        script += "; git commit-tree -m x -p HEAD $(git write-tree)"
        return subprocess.check_output(
            script, shell=True, cwd=folder, env=self.roost.env, text=True, stderr=subprocess.DEVNULL
        ).strip()

    def settle(self):
        eventually(lambda: all(each["ended_at"] for each in self.client.landings()), "the landings to end")
        for pane in self.client.panes():
            if pane["state"] != "exited":
                self.roost.wait(pane["name"], "done")

    def with_fault(self, kind, action):
        """Do it, perhaps with a fault halfway, and see that no line is lost. Returns its result, or None."""
        before = self.lines_in(self.repo.folder, *self.folders().values())
        if self.chance.random() < 0.5:
            disk, room = self.chance.choice(self.disks), self.chance.choice((0, 0, 1, 4)) * 4096
            fill = f"cat /dev/zero > {disk}/filler 2>/dev/null; truncate -s -{room} {disk}/filler"
            self.trap.write_text(f"{self.chance.choice(MOMENTS[kind])} {self.chance.choice(('kill -9 $PPID', fill))}\n")
            print("   ", self.trap.read_text().strip())
        result = None
        try:
            result = action()
        except RoostError as error:
            print("   ", error)
        self.trap.write_text("")
        for disk in self.disks:
            (disk / "filler").unlink(missing_ok=True)
        self.settle()
        assert not (lost := before - self.at_hand()), f"lost: {sorted(lost)[:5]}"
        return result

    # The actions

    def turn(self, name, folder):
        if name not in [pane["name"] for pane in self.client.panes()]:
            self.repo.agent(name, worktree=True)
        self.repo.turn(self.edit(), name)
        self.roost.wait(name, "done")

    def person_in_worktree(self, name, folder):
        self.by_hand(folder)

    def person_on_main(self, name, folder):
        self.by_hand(self.repo.folder)
        if self.chance.random() < 0.7:
            self.repo.git("add", "-A"), self.repo.git("commit", "--allow-empty", "-m", "Mine")

    def show(self, name, folder):
        self.shown[name] = self.client.diff(name)["revision"], self.as_commit(folder)

    def undo(self, name, folder):
        before, count = contents(folder), self.undone(name)
        if self.with_fault("undo", lambda: self.client.undo(name, force=True)):
            self.done.add("undo")
            if self.chance.random() < 0.6:
                self.client.redo(name)
                assert contents(folder) == before
        elif count == self.undone(name):
            assert contents(folder) == before

    def undone(self, name):
        return sum(event["kind"] == "work.undone" for event in self.client.events())

    def land(self, name, folder):
        if name not in self.shown or self.chance.random() < 0.7:
            self.show(name, folder)
        (revision, read), git = self.shown.pop(name), self.repo.git
        old, files, status = git("rev-parse", "main"), contents(self.repo.folder), git("status", "--short")
        options = {"revision": revision, "squash": self.chance.random() < 0.3, "remove": self.chance.random() < 0.3}
        self.with_fault("land", lambda: self.client.land(name, **options))
        assert git("status", "--short") == status
        if git("rev-parse", "main") == old:
            assert contents(self.repo.folder) == files
        else:
            landing, tree = self.client.landings()[-1], git("rev-parse", "main^{tree}")
            assert tree == git("merge-tree", old, read) == landing["check"]["output"]
            assert {*git("diff", "--name-only", "--no-renames", old, "main").split()} <= {
                path for file in landing["files"] for path in (file["path"], file["was"])
            }
            assert (landing["landed"], landing["revision"]) == (True, revision)
            self.done.add("land")

    def discard(self, name, folder):
        self.shown.pop(name, None)
        if self.with_fault("discard", lambda: self.client.discard(name)):
            self.done.add("discard")

    def remove_pane(self, name, folder):
        with suppress(RoostError):
            self.client.remove(name)

    def step(self):
        name = self.chance.choice(("one", "two"))
        folder = self.folders().get(name)
        if folder and not folder.exists():  # its discard was cut short
            self.client.discard(name)
        weights = {"turn": 4, "person_in_worktree": 1, "person_on_main": 1, "show": 1, "undo": 3, "land": 4}
        weights |= {"discard": 1, "remove_pane": 0.5}
        (action,) = self.chance.choices([*weights], [*weights.values()]) if folder and folder.exists() else ["turn"]
        print(name, action, flush=True)
        getattr(self, action)(name, folder)


def main(goose, seed, steps):
    with Stage({"goose": goose}) as stage:
        disks = (stage.project, stage.paths.state)
        for disk in disks:
            disk.mkdir(parents=True, exist_ok=True)
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m,mode=700", "tmpfs", disk], check=True)
        try:
            world = World(Roost(stage), random.Random(seed), disks)
            for _ in range(int(steps)):
                world.step()
            assert "Traceback" not in (log := stage.paths.log.read_text() if stage.paths.log.exists() else ""), log
            print("did", *sorted(world.done))
        finally:
            with suppress(RoostError):
                for pane in stage.client.panes():
                    stage.client.remove(pane["name"])
                Roost(stage).kill_daemon()
            subprocess.run(["umount", "--lazy", *disks], check=True)


main(*sys.argv[1:])
