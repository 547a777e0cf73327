"""A project's `.roost.toml`, and whether the user trusts it. Neither needs the daemon."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

from roost.checkouts.location import locate
from roost.config import Policy, Sandbox, read_as
from roost.errors import Conflict, Invalid
from roost.system.paths import Paths

FILE = ".roost.toml"
LARGEST = 1 << 20  # bytes


class SavedPane(NamedTuple):
    """A `command` for the shell, or a `vendor`, or with neither the user's shell."""

    name: str = ""
    command: str | None = None
    vendor: str | None = None
    model: str | None = None
    args: tuple[str, ...] = ()
    prompt: str | None = None
    cwd: str | None = None  # from the project's root
    worktree: str | None = None
    also: tuple[str, ...] = ()  # further repositories, from the project's root
    team: str | None = None
    account: str | None = None
    budget: str | None = None
    budget_of: str | None = None  # an earlier pane, whose budget it shares
    restart: bool = False
    mcp: bool = False
    gateway: bool = False
    sandbox: bool = False
    tab: str | None = None  # the name of the tab that it opens
    beside: str | None = None  # an earlier pane, whose room it shares
    below: str | None = None
    share: Annotated[float, {"most": 1}] = 0.5  # of that room


class Tasks(NamedTuple):
    vendor: tuple[str, ...] = ()
    review: str | None = None
    then: str = "wait"
    jobs: int = 3
    attempts: int = 3
    guard: tuple[str, ...] | None = None
    patience: float = 1800  # seconds without a sign of life


class Settings(NamedTuple):
    base: str | None = None
    copy: tuple[str, ...] = ()
    setup: str | None = None
    check: str | None = None
    check_timeout: float | None = None
    policy: Annotated[Mapping[str, tuple[str, ...]], {"names": Policy._fields}] = {}
    sandbox: Sandbox = Sandbox()
    tasks: Tasks = Tasks()
    panes: tuple[SavedPane, ...] = ()


class Project(NamedTuple):
    root: Path  # the main checkout
    settings: Settings = Settings()
    content: bytes | None = None  # None if it has no file
    trusted: bool = False
    confined: bool = True  # its check, setup and hooks run in a sandbox

    @property
    def file(self) -> Path:
        return self.root / FILE

    def refuse_untrusted_check(self) -> None:
        if self.settings.check and not self.trusted:
            raise self.distrust("its check cannot run")

    def distrust(self, what: str) -> Conflict:
        return Conflict(f"{FILE} is not trusted, so {what}.", f"Read it, then run `roost trust` in {self.root}.")


def load(folder: str | Path, paths: Paths) -> Project | None:
    """The project that a folder is in; None outside a repository. Raises `Invalid` if its file is at fault."""
    if (location := locate(folder)) is None:
        return None
    root = location.project if (location.project / FILE).exists() else location.main
    file = root / FILE
    confined = not _opt_out(file, paths).exists()
    try:
        if not file.exists():
            return Project(root, confined=confined)
        if not file.is_file() or file.stat().st_size > LARGEST:
            raise Invalid("It must be a file of at most 1 MiB.")
        content = file.read_bytes()
        settings = read_as(Settings, content.decode("utf-8-sig"))
        _check(settings)
    except (OSError, ValueError, RecursionError) as error:
        raise Invalid(f"{file} cannot be read: {error}.") from None
    except Invalid as error:
        raise Invalid(f"{file}: {error.message}", error.fix) from None
    seal = _seal(file, paths)
    return Project(root, settings, content, seal.exists() and seal.read_text() == _digest(content), confined)


def require(folder: str | Path, paths: Paths) -> Project:
    if os.path.isabs(folder) and os.path.isdir(folder) and (project := load(folder, paths)):
        return project
    raise Invalid(f"{folder} is not in a git repository.")


def trust(file: Path, content: bytes | None, paths: Paths) -> None:
    """Trust the file for as long as it has this content; with None, no longer."""
    seal = _seal(file, paths)
    if content is None:
        seal.unlink(missing_ok=True)
    else:
        seal.parent.mkdir(parents=True, exist_ok=True)
        seal.write_text(_digest(content))


def confine(file: Path, confined: bool, paths: Paths) -> None:
    """This outlasts a change to the file, and needs none."""
    if confined:
        _opt_out(file, paths).unlink(missing_ok=True)
    else:
        _opt_out(file, paths).parent.mkdir(parents=True, exist_ok=True)
        _opt_out(file, paths).touch()


def _check(settings: Settings) -> None:
    if settings.tasks.then not in ("wait", "land", "pr"):
        raise Invalid(f"`tasks.then` is {settings.tasks.then!r}.", 'It must be "wait", "land" or "pr".')
    earlier: set[str | None] = {None}
    for pane in settings.panes:
        if not pane.name or pane.name in earlier:
            raise Invalid("Each of `panes` needs a `name` of its own.")
        if pane.command and (pane.vendor or pane.args):
            raise Invalid(f"The pane {pane.name!r} has a `command`, so it takes no `vendor` or `args`.")
        if (pane.beside and pane.below) or not {pane.beside, pane.below} <= earlier:
            raise Invalid(f"The pane {pane.name!r} must be either `beside` or `below` one that comes before it.")
        earlier.add(pane.name)


def _seal(file: Path, paths: Paths) -> Path:
    return paths.state / "trusted" / _digest(os.fsencode(file))


def _opt_out(file: Path, paths: Paths) -> Path:
    return _seal(file, paths).with_suffix(".unconfined")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
