"""Folders of repositories, and the work in them: revisions, checkpoints, undo, checks, landing and worktrees.

Each checkout has a task, to which is sent whatever reads all of its files or changes any. Every program starts
through the sandbox's launcher, with a deadline, and no thread waits for one.

Work that spans repositories has a worktree and a changeset in each, which are its `parts`. A landing takes each
step in all of them before the next step in any. It joins its repositories' queues in the order of their paths,
so two cannot wait for each other.

Only one module reads a patch, and both reviews are served its result. A comment is kept with the trees that its
writer saw, and its line is followed from there to whichever diff is shown. An undo works on a second tree in
each snapshot, which has the files' own bytes where git would alter them.
"""
