-- One piece of work may have a worktree in each of several repositories.
ALTER TABLE worktrees ADD COLUMN shared_folder TEXT;
ALTER TABLE worktrees ADD COLUMN position INTEGER NOT NULL DEFAULT 0;
ALTER TABLE clean_checkouts ADD COLUMN shared_folder TEXT;
ALTER TABLE landings ADD COLUMN part_of INTEGER;
ALTER TABLE landings ADD COLUMN moved BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE landings ADD COLUMN repositories JSON TEXT NOT NULL DEFAULT '[]';
CREATE INDEX landings_by_whole ON landings (part_of);
