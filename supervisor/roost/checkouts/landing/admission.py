"""Whether a worktree's work may join the queue: it is the revision that was seen, and a commit can hold all of it."""

import asyncio
import re
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from roost import shapes
from roost.checkouts import commands, diffs, queries, revisions, submodules
from roost.checkouts.attachment import check_attached
from roost.checkouts.changeset import Changeset, Span, placed
from roost.checkouts.git import Git, fields, joined, literal
from roost.checkouts.landing import preparing
from roost.checkouts.revisions import Revision, Whole
from roost.checkouts.rows import Landing
from roost.errors import Conflict, Invalid
from roost.text import excerpt

MARKER = "^(<{7}|>{7}) "
LONGEST_MESSAGE = 1 << 16  # characters


@dataclass(frozen=True)
class LandOptions:
    name: str  # by which the changeset was asked for
    author: int | None
    revision: str | None
    message: str | None
    squash: bool
    check: bool
    remove: bool


class MarkersLeft(Conflict):
    pass


class AdmittedLanding(NamedTuple):
    """The rows that a landing is to have. In one repository, the whole is its own only part."""

    whole: Landing
    parts: list[Landing]


async def repeated(changeset: Changeset, options: LandOptions) -> Landing | None:
    """The landing that an earlier request for the same revision began, unless that failed or was taken back."""
    last, seen = queries.last_landing(changeset.db, changeset.root), revisions.expected(options.revision, None)
    if not (last and seen and last.revision.startswith(seen)) or last.phase in ("failed", "cancelling", "cancelled"):
        return None
    if last.phase == "landed":
        for row in queries.parts_of(changeset.db, last):
            git = changeset.git() if row.path == last.path else Git(row.repository, changeset.environment())
            if row.result and not await git.contains(f"refs/heads/{row.onto}", row.result):
                return None
    return last


async def admit(changeset: Changeset, options: LandOptions) -> AdmittedLanding:
    """It changes nothing."""
    _check_options(changeset, options)
    for part in changeset.parts:
        part.checkout.check_not_landing()
        part.checkout.check_nobody_works()
    whole, parts = await revisions.of_all(changeset), []
    for part, revision in whole.parts.items():
        with part.named_in_errors():
            parts.append(await _planned(part, revision, options, changeset.row.title))
    look = f"Nothing landed. Read `roost diff {options.name}` again, or pass --revision latest."
    await revisions.check_unchanged(changeset, revisions.expected(options.revision, changeset.row.shown), whole, look)
    for at, (part, revision) in enumerate(whole.parts.items()):
        with part.named_in_errors():
            parts[at] = await _vetted(part, revision.span, parts[at])
    if not any(row.files for row in parts):
        raise Conflict(
            f"There is nothing to land: {parts[0].onto} has all of this work.",
            "`roost rm` removes the pane, and `roost worktrees prune` its worktree.",
        )
    return _as_one(whole, parts) if parts[1:] else AdmittedLanding(parts[0], parts)


def _as_one(whole: Whole, parts: list[Landing]) -> AdmittedLanding:
    named = [(part.prefix, row) for part, row in zip(whole.parts, parts, strict=True)]
    row = replace(
        parts[0],
        revision=whole.id,
        files=[file for prefix, each in named for file in diffs.under(prefix, each.files)],
        note=" ".join(placed(prefix, each.note) for prefix, each in named if each.note) or None,
        repositories=[part_view(each) for each in parts],
    )
    if row.message == preparing.default_message(row):  # as it was offered; each repository's names its own files
        parts = [replace(each, message="") for each in parts]
    return AdmittedLanding(row, parts)


def part_view(part: Landing) -> shapes.RepositoryLanding:
    commit = part.result if part.moved else None
    return {"path": part.repository, "worktree": part.path, "base": part.onto, "before": part.old, "commit": commit}


async def _planned(changeset: Changeset, revision: Revision, options: LandOptions, title: str | None) -> Landing:
    checkout, git = changeset.checkout, changeset.git()
    tree, base, span, head = changeset.worktree, revision.base, revision.span, revision.now["head"]
    assert tree and base
    what, branch, files = await asyncio.gather(
        git.under_way(checkout.location), git.branch(), diffs.files(git, span.old, span.new, span.left_out)
    )
    if what and not (what == "merge" and base.merging):
        raise checkout.unfinished(what)
    if branch != tree.branch or head is None:
        where = f"the branch {branch}" if branch else "no branch"
        raise Conflict(f"The worktree is on {where}, and not on {tree.branch}.", f"Switch it back to {tree.branch}.")
    if not (tree.onto and base.tip):
        again = f"roost new VENDOR --worktree {tree.branch} --base BRANCH"
        raise Conflict(
            f"There is no branch {tree.onto or 'checked out'} to land on.",
            f"To choose another, remove its pane and run `{again}`.",
        )
    return Landing(
        repository=tree.repository,
        path=tree.path,
        branch=tree.branch,
        onto=tree.onto,
        author=options.author,
        name=options.name,
        revision=revision.id,
        tree=span.new,
        head=head,
        merging=base.merging,
        files=files,
        message=options.message or title or "",
        squash=options.squash or bool(title),
        checked=options.check,
        remove=options.remove,
        asked_at=time.time(),
        old=base.tip,
    )


async def _vetted(changeset: Changeset, span: Span, row: Landing) -> Landing:
    """A commit must be able to hold all the work, and the commits must have no more than the diff."""
    git = changeset.git()
    _check_left_out(span)
    if hidden := changeset.checkout.snapshots.hidden:
        raise Conflict(
            f"It has edits to files that git is told not to commit: {diffs.listed(hidden)}.",
            "Take those edits back. To land them, run `git update-index` on each with --no-skip-worktree, and with "
            "--no-assume-unchanged.",
        )
    if git.wary and (edited := await _edited_submodules(changeset)):
        raise _inside_another(edited)
    if not row.files:
        return row
    *_, unlisted = await asyncio.gather(
        _check_submodules(git, span, changeset.checkout.location.main),
        _check_markers(git, span),
        _in_history_alone(git, span.old, row.head, diffs.paths(row.files)),
    )
    why = f"It is one commit, as the agent's commits have files that the diff lacks: {diffs.listed(unlisted)}."
    return replace(row, squash=True, note=why) if unlisted and not row.squash else row


def _check_options(changeset: Changeset, options: LandOptions) -> None:
    if changeset.worktree is None:
        raise Invalid(f"{options.name} has no worktree to land.", "`roost new VENDOR --worktree` makes one.")
    for tree in queries.together(changeset.db, changeset.worktree):
        check_attached(tree)
    if options.message is not None and not options.message.strip():
        raise Invalid("The message is empty.")
    if options.message and ("\0" in options.message or len(options.message) > LONGEST_MESSAGE):
        raise Invalid(f"The message has a NUL, or is over {LONGEST_MESSAGE:,} characters.")
    for part in changeset.parts if options.check else ():
        part.project().refuse_untrusted_check()


async def _edited_submodules(changeset: Changeset) -> list[str]:
    """For a sandboxed agent's work, whose snapshots do not look into them."""
    if not Path(changeset.root, ".gitmodules").exists():
        return []
    status = ["git", "--no-optional-locks", "status", "--porcelain=v2", "-z", "--ignore-submodules=none"]
    ran = await commands.run(status, changeset.root, changeset.environment(), changeset.services.paths)
    if ran["exit_code"] != 0:
        raise Conflict(f'Could not look into its submodules. git said: "{excerpt(ran["output"], 300)}"')
    return [f"{path}/" for path in re.findall(r"(?:^|\0)1 .. S.(?:M.|.U)(?: \S+){5} ([^\0]+)", ran["output"])]


def _check_left_out(span: Span) -> None:
    if nested := [path for path in span.left_out if path.endswith("/")]:
        raise _inside_another(nested)
    if span.left_out:
        raise Conflict(
            f"The diff leaves out uncommitted files that are over 10 MiB or unreadable: {diffs.listed(span.left_out)}.",
            "Commit them in the worktree, delete them, or have git ignore them.",
        )


async def _check_submodules(git: Git, span: Span, main: Path) -> None:
    """A commit has only the id of another repository's commit, which is of no use unless that can be fetched."""
    links = [each for each in await diffs.changes(git, span.old, span.new) if each.mode == submodules.MODE]
    declared = await submodules.declared(git, span.new) if links else {}
    lost = []
    for link in links:
        inner = git.inside(link.path)
        has_it = link.path in declared and await inner.commit(link.blob)
        source = git.at(main).inside(link.path)
        if link.path not in declared or (has_it and await submodules.unshared(inner, source, link.blob)):
            lost.append(f"{link.path}/")
    if lost:
        raise _inside_another(lost)


def _inside_another(paths: list[str]) -> Conflict:
    return Conflict(
        f"It has work inside another repository, which would not land: {diffs.listed(paths)}.",
        "In a submodule, commit and push that work. Otherwise move that .git folder away, or have git ignore it all.",
    )


async def _check_markers(git: Git, span: Span) -> None:
    """A file that is meant to have such lines can say so to git, with the attribute `conflict-marker-size`."""
    step = "look for conflict markers"
    search = ("diff-tree", "-r", "-M", "-z", "--name-only", "--diff-filter=d", "--pickaxe-regex", f"-S{MARKER}")
    marked = []
    for path in fields(await git.do(step, *search, span.old, span.new)):
        size = fields(await git.do(step, "check-attr", "-z", "--stdin", "conflict-marker-size", given=joined([path])))[
            2
        ]
        before, after = [await _markers(git, tree, path) for tree in (span.old, span.new)]
        if after > before and size in ("unspecified", "7"):
            marked.append(path)
    if marked:
        raise MarkersLeft(
            f"It has the markers of a conflict in: {diffs.listed(marked)}.", "Resolve them, and land again."
        )


async def _markers(git: Git, tree: str, path: str) -> int:
    return int(await git.maybe("grep", "--no-color", "-h", "-c", "-E", MARKER, tree, "--", *literal([path])) or 0)


async def _in_history_alone(git: Git, fork: str, head: str, listed: list[str]) -> list[str]:
    """Files such as a key that was committed and then deleted, which would land with the commits."""
    commits = await git.do("read its commits", "rev-list", f"{fork}..{head}") if fork != head else ""
    if not commits:
        return []
    naming = ("diff-tree", "--stdin", "-r", "-c", "-z", "--root", "--name-only", "--no-commit-id")
    return sorted({*fields(await git.do("read its commits", *naming, given=f"{commits}\n"))} - {*listed, ""})
