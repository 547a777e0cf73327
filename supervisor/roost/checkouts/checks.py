"""Running a project's check on a changeset, after a turn or on request. Only so many run at once."""

import asyncio
import os
import re
from collections.abc import Sequence
from contextlib import suppress

from roost import shapes
from roost.checkouts import commands, queries
from roost.checkouts.changeset import Changeset
from roost.checkouts.project import Project
from roost.checkouts.rows import Checkpoint
from roost.checkouts.services import Services
from roost.errors import Conflict, Invalid, RoostError
from roost.sandbox import launcher
from roost.sandbox.launcher import Environment

INSTALLED = {"node_modules": "npm ci", ".venv": "uv sync", "venv": "python3 -m venv venv && venv/bin/pip install -e ."}
NOT_INSTALLED = re.compile(r"(?m): (command )?not found$|Error 127$|Cannot find (module|package)|bin/\S+: No such file")


async def run(services: Services, project: Project, folder: str, environment: Environment) -> shapes.Check:
    command = project.settings.check or ""
    limit = project.settings.check_timeout or services.settings().check_timeout
    async with services.check_slot():
        ran = await commands.run_line(command, folder, environment, services.paths if project.confined else None, limit)
    if ran["exit_code"] and (hint := _dependencies_hint(project, folder, ran["output"])):
        ran["output"] += f"\n{hint}"
    return shapes.Check(passed=ran["exit_code"] == 0, **ran, command=command, merged_with=None)


def _dependencies_hint(project: Project, folder: str, output: str) -> str | None:
    """For a check that passes in the main checkout only because of what is installed there."""
    if project.settings.setup or not NOT_INSTALLED.search(output):
        return None
    for name, example in INSTALLED.items():
        if os.path.isdir(project.root / name) and not os.path.isdir(os.path.join(folder, name)):
            remedy = f'The user can add a command that makes it to {project.file.name}, such as `setup = "{example}"`.'
            return f"roost: only the main checkout has {name}. {remedy}"
    return None


def ran_in(prefix: str, verdict: shapes.Check) -> shapes.Check:
    """The last line of the output names a further repository, as the end is what is shown and what an agent is told."""
    said = f"roost: this check ran in {prefix.rstrip('/')}."
    return {**verdict, "output": f"{verdict['output']}\n{said}".lstrip()} if prefix else verdict


def summed_up(verdicts: Sequence[shapes.Check]) -> shapes.Check:
    """Of the checks of several repositories: the first that failed, or else all as one."""
    outputs = "\n".join(each["output"] for each in verdicts).strip("\n") if verdicts[1:] else verdicts[0]["output"]
    failed = next((each for each in verdicts if not each["passed"]), None)
    return failed or {**verdicts[0], "output": outputs}


def warn_if_untrusted(changeset: Changeset) -> Project | None:
    """Returns the project if its commands may run."""
    try:
        project = changeset.project()
        if not project.trusted and (project.settings.check or project.settings.setup):
            raise project.distrust("its commands do not run")
    except RoostError as error:
        changeset.note(warning=str(error))
        return None
    changeset.note(warning=None)
    return project


def after_turn(changeset: Changeset, kept: Checkpoint | None) -> None:
    if (project := warn_if_untrusted(changeset)) and project.settings.check:
        _start(changeset, project, kept, None)


async def now(changeset: Changeset, caller: Environment | None) -> shapes.Check:
    """Run that of each of its repositories, or join the run that is under way."""
    running = [part for part in changeset.parts if part.checking]
    due = {
        part: project for part in changeset.parts if not part.checking and (project := part.project()).settings.check
    }
    if not (running or due):
        file = changeset.project().file
        raise Invalid("The project has no check.", f'Put one in {file}, such as check = "make test".')
    for project in due.values():
        if not project.trusted:
            raise project.distrust("its check does not run")
    for part, project in due.items():
        warn_if_untrusted(part)
        _start(part, project, None, caller)
    return summed_up([await _result(part) for part in changeset.parts if part in running or part in due])


async def _result(changeset: Changeset) -> shapes.Check:
    task = changeset.check
    assert task
    await asyncio.wait([task])
    if task.cancelled():
        raise Conflict("The check was given up, as the files were about to change or the pane was stopped.")
    result: shapes.Check | RoostError = task.result()
    if isinstance(result, RoostError):
        raise result
    return result


async def wait(changeset: Changeset) -> None:
    if changeset.check:
        await asyncio.wait([changeset.check])


async def cancel(changeset: Changeset) -> None:
    if changeset.check and changeset.check.cancel():
        await wait(changeset)


async def recover(changeset: Changeset) -> None:
    """A check that the last daemon left running has nobody to hear its result, so it is run again."""
    if changeset.row.checking and not changeset.checking:
        await launcher.end_tagged(_tag(changeset))
        last = queries.not_undone(changeset.db, changeset.id, most=1)
        after_turn(changeset, last[0] if last and last[0].verdict is None else None)
        changeset.note("check.ended", checking=changeset.checking)


def _tag(changeset: Changeset) -> str:
    return f"check:{changeset.services.paths.state}:{changeset.row.author}{changeset.prefix}"


def _start(changeset: Changeset, project: Project, kept: Checkpoint | None, caller: Environment | None) -> None:
    earlier, db = changeset.check, changeset.db
    environment = changeset.environment(caller).tagged(_tag(changeset))

    async def check() -> shapes.Check | RoostError:
        try:
            if earlier and earlier.cancel():
                await asyncio.wait([earlier])
            verdict = ran_in(changeset.prefix, await run(changeset.services, project, changeset.root, environment))
            with db.transaction():
                if kept:
                    db.update(kept, verdict=verdict)
                changeset.note("check.ended", checking=False, verdict=verdict)
        except RoostError as error:
            with suppress(RoostError):
                changeset.note(warning=f"The check did not run: {error}")
            return error
        return verdict

    def over(task: object) -> None:
        if task is changeset.check:
            with suppress(RoostError):  # it has been removed
                changeset.note("check.ended", checking=False)
            changeset.wake()

    changeset.note("check.started", checking=True, verdict=None)
    changeset.check = changeset.services.start(check())
    changeset.check.add_done_callback(over)
