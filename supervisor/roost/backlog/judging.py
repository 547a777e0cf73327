"""Whether work is right, by the project's check: on the base, on a revision, and with the guarded files put back."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from roost import shapes
from roost.backlog import wording
from roost.backlog.rows import Finding, TaskRow
from roost.checkouts import checks, diffs, revisions, snapshots, store
from roost.checkouts.changeset import Changeset, prefix_of
from roost.checkouts.git import Git, fields, joined
from roost.checkouts.landing import admission
from roost.checkouts.landing.clean_checkout import CommitToCheck
from roost.checkouts.landing.queue import Landings
from roost.checkouts.location import locate
from roost.checkouts.project import FILE, Project
from roost.checkouts.revisions import Revision, Whole
from roost.checkouts.worktrees import further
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


def land_options(task: TaskRow, revision: str) -> admission.LandOptions:
    return admission.LandOptions(task.name, task.pane, revision, None, squash=True, check=True, remove=False)


async def on_base(landings: Landings, git: Git, starts: Sequence[tuple[Project, str]]) -> shapes.Check | None:
    """The check of the commits that new worktrees of these projects would start from, if it fails."""
    if not any(project.settings.check for project, _ in starts):
        return None
    parts: list[CommitToCheck] = []
    for project, base in starts:
        there, location = git.at(project.root), locate(project.root)
        if not (location and (commit := await there.commit(base))):
            return None
        name = further.folder_name(location, [each.name for each in parts]) if starts[1:] else ""
        parts.append(CommitToCheck(there, location, await there.main_worktree(), commit, project, name))
    verdict = await landings.check_apart(parts)
    return None if verdict["passed"] else verdict


async def judge(landings: Landings, changeset: Changeset, task: TaskRow) -> Finding:
    checking = {part: project for part in changeset.parts if (project := part.project()).settings.check}
    finding = Finding(revision="", empty=False, checked=bool(checking), fault=None, guard=None)
    for project in checking.values():
        project.refuse_untrusted_check()
    known = [
        verdict
        for part, project in checking.items()
        if (verdict := part.row.verdict) and verdict["command"] == project.settings.check
    ]
    try:
        whole = await revisions.of_all(changeset)
        finding["revision"] = whole.id
        spans = {part: revision.span for part, revision in whole.parts.items()}
        changes = {part: await diffs.changes(part.git(), span.old, span.new) for part, span in spans.items()}
        if not any(changes[part] or span.left_out for part, span in spans.items()):
            return {**finding, "empty": True}
        finding["checked"] = all(part in checking for part in changes if changes[part])
        await landings.plan(changeset, replace(land_options(task, whole.id), check=False))
    except (Conflict, TooLarge) as refusal:
        return {**finding, "fault": wording.pending("other", wording.refused(str(refusal)))}
    if not checking:
        return finding
    verdicts = known if len(known) == len(checking) else [await checks.now(changeset, None)]
    if not all(each["passed"] for each in verdicts):
        return {**finding, "fault": wording.pending("check")}
    return {**finding, "guard": await _guard(landings, whole, changes)}


async def _guard(landings: Landings, whole: Whole, changes: Mapping[Changeset, list[diffs.Change]]) -> str | None:
    """An agent must not pass by changing what passing means. Tests that it adds are simply not there in this run."""
    for part, own in changes.items():
        if any(each.path.rpartition("/")[2] == FILE for each in own):  # landing it would also end the user's trust
            return f"It changes {part.prefix}{FILE}, which says how work is checked."
    touched = {part: await _guarded(part, own) for part, own in changes.items()}
    if not any(touched.values()):
        return None
    parts = [await _put_back(part, revision, touched[part]) for part, revision in whole.parts.items()]
    if (verdict := await landings.check_apart(parts))["passed"]:
        return None
    files = diffs.listed([part.prefix + each.path for part, own in touched.items() for each in own], 5)
    return f"It passes only with its own changes to {files}. Without them, the check fails. {said(verdict)}"


async def _guarded(part: Changeset, changes: list[diffs.Change]) -> list[diffs.Change]:
    settings = part.project().settings
    patterns = GUARDED if settings.tasks.guard is None else settings.tasks.guard
    guarded = await _matching(part.git(), [each.path for each in changes], patterns)
    commands = " ".join(each.project().settings.check or "" for each in part.parts)  # one may run another's script
    words = re.findall(r"[\w./+-]+", commands)
    named = {word.removeprefix("./").removeprefix(prefix_of(part.root)) for word in words}
    return [each for each in changes if each.path in guarded or _is_script(each, named)]


async def _put_back(part: Changeset, revision: Revision, touched: Sequence[diffs.Change]) -> CommitToCheck:
    """The revision, with these files as they are on the base."""
    git, head = part.git(), revision.now["head"]
    with git.own_index() as passing:
        await passing.do("guard the check", "read-tree", revision.span.new)
        entries = joined(f"{each.old_mode} {each.old_blob}\t{each.path}" for each in touched)
        await passing.do("guard the check", "update-index", "-z", "--index-info", given=entries)
        tree = await passing.do("guard the check", "write-tree", "--missing-ok")
    await store.hand_over(git, part.checkout.location, tree, head)
    return CommitToCheck.of(part, await snapshots.as_commit(Git(part.root, part.environment()), tree, head))


def said(failed: shapes.Check) -> str:
    if failed["exit_code"] is None:
        return "It timed out."
    output = failed["output"].rstrip()
    if len(output) > 200:
        output = output[-200:].split("\n", 1)[-1]  # from the start of a line, if one starts there
    output = excerpt(output, 200)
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
