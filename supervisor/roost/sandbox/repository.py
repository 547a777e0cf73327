"""What a sandbox sees of a checkout's repository, and which of the checkout's files git would run."""

import os
import re
import shlex
import subprocess
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from roost.errors import RoostError
from roost.sandbox import untrusted
from roost.sandbox.caches import SIGN_IN
from roost.sandbox.engine import outside_projects
from roost.sandbox.rules import PathRule, is_within
from roost.text import excerpt

TIME_LIMIT = 120
# Newer gits also run hooks that their config names. These are the events that roost's commands would set off.
EVENTS = ("post-index-change", "reference-transaction", "post-checkout", "post-merge", "pre-auto-gc")
NO_HOOKS = (f"core.hooksPath={os.devnull}", *(f"hook.{event}.enabled=false" for event in EVENTS))
OBEYING_NOTHING = tuple(word for each in (*NO_HOOKS, "core.fsmonitor=false") for word in ("-c", each))
# Settings that hold secrets, or need what is not inside.
LEFT_OUT = re.compile(
    r"(credential|url|include|includeif|sendemail|imap|gpg|maintenance)\..*|http\..*(header|cookie|proxy|key).*"
    r"|.*(token|password|secret|gpgsign|signingkey)|core\.(fsmonitor|sshcommand|askpass)|diff\.git-crypt.*"
)
# git-crypt's key stays outside. Inside, its files count as unchanged, and outside their edits are uncommitted work.
ENCRYPTING, AS_STAGED = re.compile(r"filter\.git-crypt.*\.clean"), "git cat-file blob :0:%f"
NAMING_FILES = ("core.excludesfile", "core.attributesfile", "commit.template", "core.hookspath")
COMMANDS = re.compile(r"(hook|filter|merge|diff)\..*\.(command|clean|smudge|process|driver|textconv)")
SCRIPTS = (".sh", ".py", ".js", ".mjs", ".cjs", ".rb", ".pl")
Setting = tuple[str, str]


@dataclass(frozen=True)
class Repository:
    root: str  # of the checkout
    git_dir: str
    common: str
    env: Mapping[str, str] = field(repr=False)

    def git(self, *args: str, given: str = "", fine: Collection[int] = (0,)) -> str:
        """Only for commands that read none of the checkout's files."""
        kept = {name: value for name, value in self.env.items() if not name.startswith("GIT_") or "CONFIG" in name}
        try:
            done = subprocess.run(
                ["git", *OBEYING_NOTHING, "--git-dir", self.git_dir, *args],
                env={**kept, "PATH": outside_projects(self.env.get("PATH", os.defpath))},
                cwd=self.root if os.path.isdir(self.root) else "/",
                input=os.fsencode(given),
                capture_output=True,
                timeout=TIME_LIMIT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise RoostError(f"git did not run for the sandbox: {error}.") from None
        if done.returncode not in fine:
            raise RoostError(f'git failed for the sandbox. It said: "{excerpt(os.fsdecode(done.stderr[-500:]), 500)}"')
        return os.fsdecode(done.stdout)

    def settings(self) -> tuple[list[Setting], list[Setting]]:
        """The user's and the repository's, less what must stay outside."""
        words = self.git("config", "--list", "--show-scope", "-z").split("\0")
        users, own = list[Setting](), list[Setting]()
        for scope, entry in zip(words[::2], words[1::2], strict=False):
            name, has_value, value = entry.partition("\n")
            value = AS_STAGED if ENCRYPTING.fullmatch(name) else value
            if scope in ("global", "local", "worktree") and not LEFT_OUT.fullmatch(name):
                (users if scope == "global" else own).append((name, SIGN_IN.sub("", value) if has_value else "true"))
        return users, own

    def obeyed(self, settings: Sequence[Setting]) -> list[str]:
        """What git outside would run from the checkout: hooks, filters, submodules' settings. Folders end in `/`."""
        hooks = self._hooks(settings)
        names = os.listdir(hooks) if os.path.isdir(hooks) else []
        # husky's folder holds only stubs, which run the scripts in the one above.
        folder = os.path.realpath(hooks).removesuffix("/_")
        found = [f"{each}/" for each in dict.fromkeys((folder, os.path.realpath(hooks))) if each != self.root]
        found += [os.path.realpath(f"{hooks}/{name}") for name in names if os.path.islink(f"{hooks}/{name}")]
        return [
            path
            for path in (*found, *self._scripts(settings), *self._submodules())
            if is_within(path, self.root) and not is_within(path, self.common)
        ]

    def programs(self, settings: Sequence[Setting]) -> list[str]:
        """Those that git runs inside. pre-commit's hook, for one, names a Python to which PATH may not lead."""
        hooks = self._hooks(settings)
        names = os.listdir(hooks) if os.path.isdir(hooks) else []
        return [*(f"{hooks}/{name}" for name in names if "." not in name), *self._scripts(settings)]

    def rewritten(self, settings: Sequence[Setting]) -> list[PathRule]:
        """husky writes its stubs at every `npm install`, and fails if it cannot. So it gets copies."""
        hooks = self._hooks(settings)
        if not (hooks.endswith("/_") and is_within(hooks, self.root) and os.path.realpath(hooks) == hooks):
            return []
        stubs = (entry for entry in os.scandir(hooks)) if os.path.isdir(hooks) else ()
        copies = [PathRule(entry.path, "copy") for entry in stubs if entry.is_file(follow_symlinks=False)]
        return [PathRule(hooks, "private"), *copies]

    def users_files(self, users: Sequence[Setting], own: Sequence[Setting]) -> list[PathRule]:
        home = self.env["HOME"]
        config = self.env.get("XDG_CONFIG_HOME") or f"{home}/.config"
        named = [self._expanded(value) for name, value in (*users, *own) if name in NAMING_FILES]
        files = [f"{config}/git/ignore", f"{config}/git/attributes", *filter(os.path.isabs, named)]
        files += self._scripts([*users, *own])
        shown = [PathRule(path, "read") for path in files if not is_within(path, self.root) and path != os.devnull]
        return [PathRule(f"{home}/.gitconfig", "text", written(users)), *shown]

    def lenders(self) -> list[PathRule]:
        """The repositories from which this one borrows objects."""
        try:
            with open(f"{self.common}/objects/info/alternates", errors="surrogateescape") as file:
                return [PathRule(line, "read") for line in file.read().splitlines() if os.path.isabs(line)]
        except FileNotFoundError:
            return []

    def read_only(self, own: Sequence[Setting]) -> list[PathRule]:
        return [PathRule(self.common, "read"), PathRule(f"{self.common}/config", "text", written(own))]

    def _submodules(self) -> Iterator[str]:
        """The `.git` of each, at any depth, or all of one that is not set up."""
        for entry in self.git("ls-files", "--stage", "-z").split("\0"):
            if entry.startswith("160000 "):
                path = os.path.join(self.root, entry.partition("\t")[2])
                yield f"{path}/.git" if os.path.lexists(f"{path}/.git") else f"{path}/"
                pointer = untrusted.read(path, ".git").removeprefix("gitdir: ").strip()
                if pointer and is_within(
                    inner := os.path.realpath(os.path.join(path, pointer)), f"{self.git_dir}/modules"
                ):
                    yield from replace(self, root=path, git_dir=inner)._submodules()

    def _scripts(self, settings: Sequence[Setting]) -> Iterator[str]:
        """The scripts that the commands of hooks, filters and drivers name. Another file might be a key."""
        for line in (value for name, value in settings if COMMANDS.fullmatch(name)):
            with suppress(ValueError):
                for word in shlex.split(line):
                    path = os.path.normpath(os.path.join(self.root, self._expanded(word)))
                    if os.path.isfile(path) and (os.access(path, os.X_OK) or path.endswith(SCRIPTS)):
                        yield path

    def _hooks(self, settings: Sequence[Setting]) -> str:
        chosen = dict(settings).get("core.hookspath")
        return os.path.normpath(os.path.join(self.root, self._expanded(chosen))) if chosen else f"{self.common}/hooks"

    def _expanded(self, path: str) -> str:
        return re.sub(r"^(~|\$HOME)(?=/)", lambda _: self.env["HOME"], path)


def written(settings: Iterable[Setting]) -> str:
    """As a file of git's."""
    lines = []
    for name, value in settings:
        section, *middle, key = name.split(".")
        lines.append(f"[{section} {_quoted('.'.join(middle))}]" if middle else f"[{section}]")
        lines.append(f"\t{key} = {_quoted(value)}")
    return "\n".join([*lines, ""])


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
