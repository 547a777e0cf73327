CREATE TABLE machines (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, destination TEXT NOT NULL, command TEXT,
    version TEXT, cursor INTEGER, seen_at REAL
);
CREATE TABLE remote_panes (
    machine INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE, id INTEGER NOT NULL, view JSON TEXT NOT NULL,
    PRIMARY KEY (machine, id)
);
CREATE TABLE remote_prompts (
    id INTEGER PRIMARY KEY, machine INTEGER NOT NULL REFERENCES machines ON DELETE CASCADE, pane INTEGER NOT NULL,
    key TEXT NOT NULL, number INTEGER, message JSON TEXT, tried BOOLEAN NOT NULL, refusal TEXT, queued_at REAL NOT NULL
);
CREATE INDEX remote_prompts_by_number ON remote_prompts (machine, number);
CREATE INDEX remote_prompts_by_key ON remote_prompts (pane, key);
-- Their ids come from the counter of the local prompts, which SQLite would make only at the first of those.
INSERT INTO sqlite_sequence SELECT 'prompts', 0 WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'prompts');
