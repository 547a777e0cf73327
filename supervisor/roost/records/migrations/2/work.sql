ALTER TABLE panes ADD COLUMN port INTEGER;
UPDATE panes SET port = 20000 + 10 * (SELECT count(*) FROM panes AS older WHERE older.id < panes.id);
ALTER TABLE worktrees ADD COLUMN onto TEXT;
ALTER TABLE worktrees ADD COLUMN conflicts JSON TEXT NOT NULL DEFAULT '[]';
CREATE TABLE former_worktrees (path TEXT PRIMARY KEY, repository TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE workplaces (
    id INTEGER PRIMARY KEY, pane INTEGER NOT NULL UNIQUE REFERENCES panes ON DELETE CASCADE, folder TEXT NOT NULL,
    root TEXT, project TEXT NOT NULL,
    origin JSON TEXT, latest JSON TEXT, opening JSON TEXT, measured INTEGER NOT NULL, changes JSON TEXT,
    verdict JSON TEXT, checking BOOLEAN NOT NULL, warning TEXT
);
CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY, turn INTEGER NOT NULL UNIQUE REFERENCES turns ON DELETE CASCADE,
    pane INTEGER NOT NULL, root TEXT NOT NULL,
    started_at REAL NOT NULL, ended_at REAL, opening JSON TEXT, closing JSON TEXT, changes JSON TEXT,
    verdict JSON TEXT, doubt TEXT, undone BOOLEAN NOT NULL
);
CREATE INDEX checkpoints_by_pane ON checkpoints (pane);
CREATE INDEX checkpoints_by_root ON checkpoints (root, ended_at);
CREATE TABLE undos (
    id INTEGER PRIMARY KEY AUTOINCREMENT, pane INTEGER NOT NULL REFERENCES panes ON DELETE CASCADE,
    root TEXT NOT NULL, at REAL NOT NULL, turns JSON TEXT NOT NULL, old TEXT NOT NULL, new TEXT NOT NULL,
    files JSON TEXT NOT NULL, left_out JSON TEXT NOT NULL, redone BOOLEAN NOT NULL, told BOOLEAN NOT NULL
);
CREATE INDEX undos_by_pane ON undos (pane);
CREATE TABLE landings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, repository TEXT NOT NULL, path TEXT NOT NULL, onto TEXT NOT NULL,
    old TEXT NOT NULL, head TEXT NOT NULL, work TEXT NOT NULL, result TEXT NOT NULL, decided BOOLEAN NOT NULL
);
