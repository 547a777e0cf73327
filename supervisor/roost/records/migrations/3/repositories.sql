-- One piece of work may have a worktree in each of several repositories.
ALTER TABLE worktrees ADD COLUMN shared_folder TEXT;
ALTER TABLE worktrees ADD COLUMN position INTEGER NOT NULL DEFAULT 0;
