"""A git repository on a stage, and an agent that does as it is told in it."""

import subprocess
from pathlib import Path

from benchmarks.soak.tasks import running
from roost.checkouts import project
from support import sandbox_works


class Repository:
    def __init__(self, roost, folder):
        self.roost, self.folder = roost, folder
        folder.mkdir(parents=True)
        (roost.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        self.git("init", "--initial-branch=main")
        self.confined = True
        if not sandbox_works():
            self.unconfine()

    def unconfine(self):
        """For commands that leave their pids, or other signs, outside the checkout."""
        self.confined = False
        project.confine(self.folder / project.FILE, False, self.roost.paths)

    def git(self, *args, at=None):
        return subprocess.check_output(["git", *args], cwd=at or self.folder, env=self.roost.env, text=True).strip()

    def commit(self, name, text=None, at=None):
        file = Path(at or self.folder, name)
        file.parent.mkdir(exist_ok=True)
        file.write_text(name if text is None else text)
        self.git("add", name, at=at), self.git("commit", "-m", name, at=at)

    def hook(self, script, name="post-checkout"):
        hook = self.folder / ".git/hooks" / name
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)

    def configure(self, text, trusted=True):
        self.commit(".roost.toml", text)
        if trusted:
            self.roost.client.trust(str(self.folder), sandbox=self.confined)

    def new(self, branch, name="one", **options):
        """A pane that does nothing, in a worktree."""
        return self.roost.new(
            name, "shell", **{"args": ["cat"], "cwd": str(self.folder), "worktree": branch, **options}
        )

    def agent(self, name="api", **options):
        """Returns its folder. It runs commands without asking."""
        self.roost.env["GOOSE_MODE"] = "auto"
        return Path(self.roost.new(name, cwd=str(self.folder), **options)["cwd"])

    def turn(self, command, name="api"):
        return self.roost.ask(name, running(command))

    def left(self, branch):
        """The path of a worktree whose pane has been removed."""
        return Path(self.roost.client.remove(self.new(branch)["name"])["cwd"])

    def worktree(self, name="one"):
        """The folder of a new worktree, whose pane and branch have this name and do nothing."""
        return Path(self.new(True, name)["cwd"])

    def add_submodule(self):
        """Returns the repository that `library` comes from."""
        self.git("config", "--global", "protocol.file.allow", "always")
        settings = (self.roost.home / ".gitconfig").read_text()
        library = Repository(self.roost, self.roost.project / "library")
        (self.roost.home / ".gitconfig").write_text(settings)
        library.commit("code", "v1")
        self.git("submodule", "--quiet", "add", str(library.folder)), self.git("commit", "-m", "Library")
        return library

    def traces(self):
        return {
            "branches": self.git("branch", "--format=%(refname:short)").split(),
            "worktrees": self.git("worktree", "list").count("\n"),
            "folders": list(self.roost.paths.state.glob("worktrees/*")),
            "listed": self.roost.client.worktrees(),
            "panes": self.roost.client.panes(),
        }


def contents(folder):
    """All that a person would see in a checkout: each file's bytes and mode, and each link's target."""
    paths = (path for path in Path(folder).rglob("*") if ".git" not in path.relative_to(folder).parts)
    return {
        str(path.relative_to(folder)): path.readlink()
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode & 0o100)
        for path in paths
        if path.is_symlink() or path.is_file()
    }
