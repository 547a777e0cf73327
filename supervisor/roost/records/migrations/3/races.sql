-- The worktrees of one race are alternatives, and a racer's time leaves out its waits for a person.
ALTER TABLE worktrees ADD COLUMN race TEXT;
ALTER TABLE panes ADD COLUMN waited REAL NOT NULL DEFAULT 0;
