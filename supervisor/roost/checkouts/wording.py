"""What roost says to an agent about its work."""

from collections.abc import Sequence

from roost import shapes
from roost.checkouts.diffs import listed
from roost.text import excerpt, inert

NOTE = "Note from roost:"
FURTHER = "This work spans several repositories."
MERGED = "That branch is now merged into your files. Do not commit or abort the merge: roost finishes it."


def review(comments: Sequence[shapes.Comment | shapes.WaitingComment]) -> str:
    def one(comment: shapes.Comment | shapes.WaitingComment) -> str:
        place = f"{excerpt(comment['path'], 500)}:{comment['line']}"
        code = [f"> {excerpt(code, 200)}"] if (code := comment.get("code", "").strip()) else []
        if comment.get("removed"):
            place += " (a line that you removed)"
        elif comment.get("outdated"):
            place += " (this line has since been changed or removed)"
        return "\n".join([place, *code, comment["text"]])

    return "\n\n".join(["I have reviewed your changes. Address each of these comments.", *map(one, comments)])


def failed_check(check: shapes.Check) -> str:
    how = "ran past its deadline" if check["exit_code"] is None else f"exited with status {check['exit_code']}"
    if check["exit_code"] == 0:
        how = "changed tracked files"
    base = check["merged_with"]
    where = f" It ran on your work merged with {base}. {MERGED}" if base else ""
    quoted = "\n".join(f"> {line}" for line in check["output"].splitlines()[-80:])
    said = f"The end of its output:\n\n{quoted}" if quoted else "It printed nothing."
    return inert(f"The project's check, `{check['command']}`, {how}.{where} Find the cause and fix it. {said}")


def conflicts(base: str, files: Sequence[str]) -> str:
    return (
        f"Your work conflicts with the branch {base} in: {listed(files, 50)}. {MERGED} Edit those files so that both "
        "sides keep what they meant, and no conflict marker is left."
    )


def further(folders: Sequence[str]) -> str:
    return (
        f"{FURTHER} Besides this folder, you have a worktree of each of the others, on the same branch: "
        f"{', '.join(folders)}. Read and change them there, and in no other copy. All are checked and landed together."
    )


def restored(files: Sequence[str], *, undone: bool) -> str:
    did = "undid your earlier changes to" if undone else "brought back your changes, which they had undone, to"
    return f"{NOTE} the user {did} {listed(files, 20)}. Read a file again before you edit it."
