ALTER TABLE panes ADD COLUMN gateway BOOLEAN NOT NULL DEFAULT 0;
CREATE TABLE generations (
    id INTEGER PRIMARY KEY, pane INTEGER NOT NULL UNIQUE REFERENCES panes ON DELETE CASCADE,
    launch TEXT NOT NULL, taken INTEGER NOT NULL, after_call INTEGER NOT NULL
);
CREATE TABLE relayed (
    id INTEGER PRIMARY KEY, pane INTEGER NOT NULL REFERENCES panes ON DELETE CASCADE, key TEXT NOT NULL,
    at REAL NOT NULL, session TEXT, child BOOLEAN NOT NULL, model TEXT, status INTEGER,
    input INTEGER, cached INTEGER, output INTEGER, first_byte REAL, seconds REAL, stored INTEGER UNIQUE,
    UNIQUE (pane, key)
);
CREATE INDEX relayed_by_pane ON relayed (pane);
CREATE INDEX relayed_by_time ON relayed (pane, at);
CREATE INDEX unpaired ON relayed (pane, input) WHERE stored IS NULL AND input > 0;
CREATE INDEX calls_by_input ON calls (pane, input);
CREATE INDEX turns_by_start ON turns (pane, started_at);
