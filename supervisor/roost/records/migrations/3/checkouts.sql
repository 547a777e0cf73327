-- Work belonged to a pane. It now belongs to a changeset: one for a worktree, and elsewhere one for each pane.
CREATE TABLE changesets (
    id INTEGER PRIMARY KEY AUTOINCREMENT, root TEXT NOT NULL, author INTEGER, variables JSON TEXT NOT NULL DEFAULT '{}',
    origin JSON TEXT, latest JSON TEXT, opening JSON TEXT, changes JSON TEXT, verdict JSON TEXT,
    checking BOOLEAN NOT NULL DEFAULT 0, warning TEXT, no_checkpoint TEXT, shown TEXT, undo_shown TEXT
);
CREATE INDEX changesets_by_root ON changesets (root);
CREATE TABLE pane_changesets (
    id INTEGER PRIMARY KEY, pane INTEGER NOT NULL REFERENCES panes ON DELETE CASCADE,
    changeset INTEGER NOT NULL REFERENCES changesets ON DELETE CASCADE, present BOOLEAN NOT NULL,
    UNIQUE (pane, changeset)
);
CREATE TEMP TABLE visited AS
    SELECT pane, root FROM workplaces WHERE root IS NOT NULL
    UNION SELECT pane, root FROM checkpoints UNION SELECT pane, root FROM undos;
INSERT INTO changesets (root, author)
    SELECT path, (
        SELECT pane FROM workplaces WHERE root = path ORDER BY json_extract(latest, '$.at') DESC LIMIT 1
    ) FROM worktrees
    UNION ALL SELECT root, pane FROM visited WHERE root NOT IN (SELECT path FROM worktrees);
UPDATE changesets SET (origin, latest, opening, changes, verdict, checking, warning, no_checkpoint) = (
    SELECT origin, latest, opening, changes, verdict, checking,
        CASE WHEN warning NOT LIKE 'No checkpoint%' THEN warning END,
        CASE WHEN warning LIKE 'No checkpoint%' THEN warning END
    FROM workplaces WHERE pane = author
) WHERE (author, root) IN (SELECT pane, root FROM workplaces);
CREATE TEMP TABLE owners AS
    SELECT pane, root, changesets.id AS changeset FROM visited JOIN changesets USING (root)
    WHERE pane = author OR root IN (SELECT path FROM worktrees);
INSERT INTO pane_changesets (pane, changeset, present)
    SELECT pane, changeset, (pane, root) IN (SELECT pane, root FROM workplaces WHERE root IS NOT NULL) FROM owners;

ALTER TABLE checkpoints RENAME TO old_checkpoints;
DROP INDEX checkpoints_by_root;
CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT, changeset INTEGER NOT NULL REFERENCES changesets ON DELETE CASCADE,
    root TEXT NOT NULL, author INTEGER NOT NULL, turn INTEGER NOT NULL, started_at REAL NOT NULL, ended_at REAL,
    opening JSON TEXT, closing JSON TEXT, changes JSON TEXT, verdict JSON TEXT, doubt TEXT, undone BOOLEAN NOT NULL,
    UNIQUE (turn, changeset)
);
CREATE INDEX checkpoints_by_changeset ON checkpoints (changeset, turn);
CREATE INDEX checkpoints_by_root ON checkpoints (root, ended_at);
INSERT INTO checkpoints
    SELECT id, changeset, root, pane, turn, started_at, ended_at, opening, closing, changes, verdict, doubt, undone
    FROM old_checkpoints JOIN owners USING (pane, root);
DROP TABLE old_checkpoints;

ALTER TABLE undos RENAME TO old_undos;
CREATE TABLE undos (
    id INTEGER PRIMARY KEY AUTOINCREMENT, changeset INTEGER NOT NULL REFERENCES changesets ON DELETE CASCADE,
    root TEXT NOT NULL, at REAL NOT NULL, turns JSON TEXT NOT NULL, old TEXT NOT NULL, new TEXT NOT NULL,
    raw BOOLEAN NOT NULL, files JSON TEXT NOT NULL, left_out JSON TEXT NOT NULL, pending TEXT,
    redone BOOLEAN NOT NULL, told BOOLEAN NOT NULL
);
CREATE INDEX undos_by_changeset ON undos (changeset);
INSERT INTO undos
    SELECT id, changeset, root, at, turns, old, new, 0, files, left_out, NULL, redone, told
    FROM old_undos JOIN owners USING (pane, root);
DROP TABLE old_undos;
DROP TABLE visited;
DROP TABLE owners;

ALTER TABLE workplaces RENAME TO old_workplaces;
CREATE TABLE workplaces (
    id INTEGER PRIMARY KEY, pane INTEGER NOT NULL UNIQUE REFERENCES panes ON DELETE CASCADE, folder TEXT NOT NULL,
    project TEXT NOT NULL, measured INTEGER NOT NULL
);
INSERT INTO workplaces SELECT id, pane, folder, project, measured FROM old_workplaces;
DROP TABLE old_workplaces;

CREATE TABLE clean_checkouts (
    id INTEGER PRIMARY KEY, repository TEXT NOT NULL, path TEXT NOT NULL UNIQUE, holds TEXT,
    littered BOOLEAN NOT NULL DEFAULT 0, used_at REAL NOT NULL
);

-- A landing that had passed its check is finished. Any other is dropped, and the folder of its check expires.
ALTER TABLE landings RENAME TO old_landings;
CREATE TABLE landings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, repository TEXT NOT NULL, path TEXT NOT NULL, branch TEXT NOT NULL,
    onto TEXT NOT NULL, author INTEGER, name TEXT NOT NULL, revision TEXT NOT NULL, tree TEXT NOT NULL,
    head TEXT NOT NULL, merging TEXT, files JSON TEXT NOT NULL, message TEXT NOT NULL, squash BOOLEAN NOT NULL,
    checked BOOLEAN NOT NULL, remove BOOLEAN NOT NULL, asked_at REAL NOT NULL, phase TEXT NOT NULL, old TEXT NOT NULL,
    work TEXT, result TEXT, checked_as TEXT, verdict JSON TEXT, conflicts JSON TEXT NOT NULL, why TEXT,
    refusal JSON TEXT, note TEXT, ended_at REAL
);
CREATE INDEX landings_by_end ON landings (ended_at);
CREATE INDEX landings_by_path ON landings (path);
CREATE INDEX landings_by_check ON landings (checked_as);
INSERT INTO landings (
    repository, path, branch, onto, name, revision, tree, head, files, message, squash, checked, remove, asked_at,
    phase, old, work, result, conflicts
)
    SELECT l.repository, path, branch, l.onto, branch, work, work, head, '[]', '', 0, 0, 0, strftime('%s'),
        CASE WHEN decided THEN 'publishing' ELSE 'cancelling' END, old, work, result, '[]'
    FROM old_landings l JOIN worktrees USING (path);
INSERT OR IGNORE INTO clean_checkouts (repository, path, used_at)
    SELECT repository, path || '..landing', 0 FROM old_landings WHERE NOT decided;
DROP TABLE old_landings;
