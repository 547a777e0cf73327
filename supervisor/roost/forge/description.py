"""A new pull request's title and body. They come from its commits and its base: a prompt may hold a secret."""

import re
from collections.abc import Sequence

from roost.checkouts.git import Git, fields
from roost.errors import Invalid
from roost.forge.services.service import ForgeRepository, Kind
from roost.text import control_in, cut, excerpt

LONGEST_TITLE, LONGEST_BODY = 250, 65_000  # characters; GitHub takes a little more
# Where each forge looks for a template, in order.
FOLDERS: dict[Kind, tuple[str, ...]] = {
    "github": (".github/", "", "docs/"),
    "gitea": ("", ".forgejo/", ".gitea/", ".github/", "docs/"),
}
NAMES = ("pull_request_template.md", "pull_request_template.txt", "pull_request_template")
FRONT_MATTER = re.compile(r"\A---\r?\n\w+:.*?^---\r?\n", re.DOTALL | re.MULTILINE)  # which Gitea's may have


def check_given(title: str | None, body: str | None) -> None:
    if title is not None and not (title.strip() and len(title) <= LONGEST_TITLE):
        raise Invalid(f"A title has from 1 to {LONGEST_TITLE} characters.")
    if title and (control_in(title) or "\n" in title):
        raise Invalid("A title is one line of text.")
    if body and ("\0" in body or len(body) > LONGEST_BODY):
        raise Invalid(f"The body has a NUL, or is over {LONGEST_BODY:,} characters.")


async def messages(git: Git, base: str, commit: str, merged: str | None = None) -> list[str]:
    """Of the commits that the base lacks, oldest first. `merged` is one that it has as a squash or a rebase."""
    span = (f"{base}..{commit}", f"^{merged or base}")
    listing = ("log", "-z", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", *span, "--")
    return [each.strip() for each in fields(await git.do("read its commits", *listing)) if each.strip()]


async def template(git: Git, base: str, kind: Kind) -> str | None:
    """As the base has it, and not as the agent left it."""
    folders = [folder or "." for folder in FOLDERS[kind]]
    entries = fields(await git.do("look for a template", "ls-tree", "-z", base, "--", *folders))
    files = {entry.partition("\t")[2].lower(): entry.split()[2] for entry in entries if entry.startswith("100")}
    for path in (folder + name for folder in FOLDERS[kind] for name in NAMES):
        if path in files:
            return FRONT_MATTER.sub("", await git.do("read the template", "cat-file", "blob", files[path])).strip()
    return None


def title(commits: Sequence[str], branch: str) -> str:
    return excerpt(commits[0].partition("\n")[0], LONGEST_TITLE) if commits else branch


def summary(commits: Sequence[str]) -> str:
    if len(commits) == 1:
        return commits[0].partition("\n")[2].strip()
    return "\n".join(f"- {each.splitlines()[0]}" for each in commits)


def closing(body: str, issue: str | None, repository: ForgeRepository) -> str:
    """`issue` is the address of the one that a merge is to close."""
    body = cut(body.encode(errors="replace").decode(), LONGEST_BODY)
    if issue is None:
        return body
    *_, owner, name, _, number = issue.split("/")
    same = (owner.lower(), name.lower()) == (repository.owner.lower(), repository.name.lower())
    return f"{body}\n\nCloses {'' if same else f'{owner}/{name}'}#{number}".lstrip()
