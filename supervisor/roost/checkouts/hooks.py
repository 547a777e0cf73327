"""A repository's hooks, as git runs them on an agent's work: those of the main checkout, each in a sandbox.

git is given a folder of scripts, which run this module: `hooks STATE CONFIG CACHE file HOOK ARGUMENT...`.
A hook that git's config names has its command replaced in the same way, with `line` in place of `file`.
"""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from roost.checkouts import confining
from roost.checkouts.git import WARY_ENV, Git, fields
from roost.checkouts.location import Location
from roost.checkouts.project import Project
from roost.errors import RoostError
from roost.sandbox import grants
from roost.sandbox.engine import Command
from roost.sandbox.rules import PathRule
from roost.system.paths import Paths

# Those that roost's commands can set off.
NAMES = (
    *("pre-commit", "commit-msg", "pre-push", "post-checkout", "post-merge"),
    *("post-index-change", "reference-transaction"),
)
KEPT = 8 << 10  # bytes of a hook's output
BESIDE = "ROOST_HOOK_BESIDE"  # the work's other checkouts
PASSING = "roost-"  # how the folder of a passing index or message begins


async def for_agents_work(git: Git, location: Location, project: Project, paths: Paths) -> Git:
    """A `core.hooksPath` such as `.husky/_` is looked for in each worktree, where it may be missing or edited."""
    chosen = await git.maybe("config", "--type=path", "core.hooksPath")
    folder = location.main / chosen if chosen else location.common / "hooks"
    if not folder.is_dir() and chosen:
        folder = location.root / chosen
    if project.confined:
        folder, git = _wrapped(folder, paths), await _with_wrapped_commands(git, location, paths)
        git = git.setting(**{BESIDE: json.dumps([*git.environment.beside])})
    return git.configured(f"core.hooksPath={folder}")


async def _with_wrapped_commands(git: Git, location: Location, paths: Paths) -> Git:
    """A landing runs git in both checkouts, and each may have settings of its own."""
    commands: dict[str, str] = {}
    for folder in dict.fromkeys((location.root, location.main)):
        asking = ("config", "-z", "--get-regexp", r"^hook\..*\.command$")
        for entry in fields(await git.at(folder).do("read the repository's hooks", *asking, fine=(0, 1))):
            name, _, commands[name] = entry.partition("\n")
    for number, (name, line) in enumerate(commands.items()):
        variable = f"ROOST_HOOK_{number}"  # `-c` would cut a name that has `=` in it
        git = replace(git, options=(*git.options, f"--config-env={name}={variable}"))
        git = git.setting(**{variable: _confining(paths, "line", line)})
    return git


def _confining(paths: Paths, kind: str, hook: str | Path) -> str:
    argv = (sys.executable, "-P", "-m", __name__, paths.state, paths.config, paths.cache, kind, hook)
    return shlex.join(map(str, argv))


def _wrapped(folder: Path, paths: Paths) -> Path:
    scripts = grants.folder_of(paths, "hooks", str(folder))
    for name in NAMES:
        if not os.access(folder / name, os.X_OK):
            (scripts / name).unlink(missing_ok=True)
            continue
        scripts.mkdir(parents=True, exist_ok=True)
        draft = scripts / f"{name}.{os.urandom(4).hex()}"
        draft.write_bytes(os.fsencode(f'#!/bin/sh\nexec {_confining(paths, "file", folder / name)} "$@"\n'))
        draft.chmod(0o700)
        draft.replace(scripts / name)
    return scripts


def main(state: str, config: str, cache: str, kind: str, hook: str, *arguments: str) -> int:
    paths = Paths(Path(state), Path(config), Path(cache))
    env = {name: value for name, value in os.environ.items() if name not in ("GIT_CONFIG_PARAMETERS", *WARY_ENV)}
    beside = json.loads(env.pop(BESIDE, "[]"))
    named = filter(os.path.isabs, (env.get("GIT_INDEX_FILE", ""), *arguments))
    files = [Path(file) for file in named if Path(file).parent.name.startswith(PASSING)]
    given = [PathRule(str(file.parent), "write") for file in files]
    if kind == "file":
        given += [PathRule(os.path.dirname(hook).removesuffix("/_"), "read"), PathRule(hook, "read")]
    program = [hook] if kind == "file" else ["/bin/sh", "-c", f'{hook} "$@"', hook]
    try:
        with confining.confined(
            paths, Command([*program, *arguments], env), os.getcwd(), given=given, beside=beside
        ) as sandbox:
            argv, env = sandbox.command.argv, sandbox.command.env
            with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
                assert process.stdout
                output = b""
                while more := process.stdout.read(KEPT):
                    output = (output + more)[-KEPT:]
    except (RoostError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    if any(file.is_symlink() or not file.is_file() for file in files):  # git would follow it, out here
        print(f"roost: {hook} removed or replaced the file that it was given.", file=sys.stderr)
        return 1
    said = output.decode(errors="replace")
    print(said, sandbox.hints(said) if process.returncode else "", sep="", file=sys.stderr)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
