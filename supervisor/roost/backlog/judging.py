"""Whether work is right, by the project's check: on the base, on a revision, and with the guarded files put back."""

import re
from collections.abc import Sequence

from roost import shapes
from roost.backlog import wording
from roost.backlog.rows import Finding, TaskRow
from roost.checkouts import checks, diffs, revisions, snapshots, store
from roost.checkouts.changeset import Changeset
from roost.checkouts.git import Git, fields, joined
from roost.checkouts.landing import admission
from roost.checkouts.landing.queue import Landings
from roost.checkouts.location import Location
from roost.checkouts.project import FILE, Project
from roost.checkouts.revisions import Revision
from roost.errors import Conflict, TooLarge
from roost.text import excerpt

# What defines passing, as `.gitignore` patterns. So do the files that the check's own command names.
GUARDED = (
    *("test/", "tests/", "spec/", "__tests__/", "testdata/", "test_*.py", "*_test.*", "*.test.*", "*.spec.*"),
    *("conftest.py", "pytest.ini", "tox.ini", "noxfile.py", "setup.cfg", "pyproject.toml"),
    *("Makefile", "makefile", "GNUmakefile", "justfile", "Taskfile.y*ml", "Rakefile", "CMakeLists.txt"),
    *("package.json", "jest.config.*", "vitest.config.*", "Cargo.toml", "pom.xml", "build.gradle*", ".ci/"),
    *("Tests/", "e2e/", "__mocks__/", "*.snap", "test.*", "tests.*", "*_tests.*", "*_spec.*", "run[-_]tests.*"),
    *(".pytest.ini", "pytest.toml", ".pytest.toml", ".coveragerc", "sitecustomize.py", "*.mk", ".rspec"),
    *("vite.config.*", "playwright.config.*", ".mocharc*", "phpunit.xml*", "tsconfig*.json", "biome.json*"),
    *("ruff.toml", ".ruff.toml", "mypy.ini", ".mypy.ini", ".flake8", ".eslintrc*", "eslint.config.*", ".golangci.*"),
    # A lock file goes back with its manifest, as tools refuse a pair that disagrees.
    *("package-lock.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock*", "uv.lock", "poetry.lock", "pdm.lock"),
    "Cargo.lock",
)


def wish(task: TaskRow, revision: str) -> admission.Wish:
    return admission.Wish(task.name, task.pane, revision, None, squash=True, check=True, remove=False)


async def on_base(landings: Landings, git: Git, location: Location, project: Project, base: str) -> shapes.Check | None:
    """The check of the commit that a new worktree would start from, if it fails."""
    commit = await git.commit(base)
    if not (commit and project.settings.check):
        return None
    verdict = await landings.check_apart(git, location, commit, project)
    return None if verdict["passed"] else verdict


async def judge(landings: Landings, changeset: Changeset, task: TaskRow) -> Finding:
    project = changeset.project()
    finding = Finding(revision="", empty=False, checked=bool(project.settings.check), fault=None, guard=None)
    if project.settings.check and not project.trusted:
        raise project.distrust("its check cannot run")
    verdict = changeset.row.verdict
    if verdict and verdict["command"] != project.settings.check:
        verdict = None
    try:
        revision = await revisions.present(changeset)
        finding["revision"] = revision.id
        if (
            not await diffs.changes(changeset.git(), revision.span.old, revision.span.new)
            and not revision.span.left_out
        ):
            return {**finding, "empty": True}
        await landings.plan(changeset, admission.Wish(task.name, task.pane, revision.id, None, True, False, False))
    except (Conflict, TooLarge) as refusal:
        return {**finding, "fault": wording.pending("other", wording.refused(str(refusal)))}
    if not project.settings.check:
        return finding
    if not (verdict or await checks.now(changeset, None))["passed"]:
        return {**finding, "fault": wording.pending("check")}
    return {**finding, "guard": await _guard(landings, changeset, project, revision)}


async def _guard(landings: Landings, changeset: Changeset, project: Project, revision: Revision) -> str | None:
    """An agent must not pass by changing what passing means. Tests that it adds are simply not there in this run."""
    git, span, location = changeset.git(), revision.span, changeset.checkout.location
    changes = await diffs.changes(git, span.old, span.new)
    if any(each.path.rpartition("/")[2] == FILE for each in changes):  # landing it would also end the user's trust
        return f"It changes {FILE}, which says how work is checked."
    patterns = GUARDED if project.settings.tasks.guard is None else project.settings.tasks.guard
    guarded = await _matching(git, [each.path for each in changes], patterns)
    named = {word.removeprefix("./") for word in re.findall(r"[\w./+-]+", project.settings.check or "")}
    guarded |= {each.path for each in changes if _is_script(each, named)}
    if not (touched := [each for each in changes if each.path in guarded]):
        return None
    with git.own_index() as passing:
        await passing.do("guard the check", "read-tree", span.new)
        entries = joined(f"{each.old_mode} {each.old_blob}\t{each.path}" for each in touched)
        await passing.do("guard the check", "update-index", "-z", "--index-info", given=entries)
        tree = await passing.do("guard the check", "write-tree", "--missing-ok")
    await store.hand_over(git, location, tree, revision.now["head"])
    plain = Git(changeset.root, changeset.environment())
    commit = await snapshots.as_commit(plain, tree, revision.now["head"])
    if (verdict := await landings.check_apart(plain, location, commit, project))["passed"]:
        return None
    files = diffs.listed([each.path for each in touched], 5)
    return f"It passes only with its own changes to {files}. Without them, the check fails. {said(verdict)}"


def said(failed: shapes.Check) -> str:
    if failed["exit_code"] is None:
        return "It timed out."
    output = excerpt(failed["output"][-200:], 200)
    return f'It said: "{output}".' if output else "It printed nothing."


def _is_script(change: diffs.Change, named: set[str]) -> bool:
    """One that the check's command runs. The command may also name the very files that it examines."""
    runs = change.old_mode == "100755" or change.path.endswith(".sh") or "check" in change.path.lower()
    return change.path in named and change.old_mode != diffs.ABSENT and runs


async def _matching(git: Git, paths: Sequence[str], patterns: Sequence[str]) -> set[str]:
    """git matches them, in an index that has only these paths."""
    if not patterns:
        return set()
    with git.own_index() as passing:
        empty = await passing.do("guard the check", "hash-object", "--stdin")
        entries = joined(f"100644 {empty}\t{path}" for path in paths)
        await passing.do("guard the check", "update-index", "-z", "--index-info", given=entries)
        listing = ("ls-files", "-z", "--cached", "--ignored", *(f"--exclude={each}" for each in patterns))
        return {*fields(await passing.do("guard the check", *listing))}
