ALTER TABLE turns ADD COLUMN remark TEXT;
CREATE TABLE tool_steps (
    id INTEGER PRIMARY KEY, turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE, number INTEGER NOT NULL,
    key TEXT, tool TEXT NOT NULL, summary TEXT NOT NULL, words TEXT, state TEXT NOT NULL,
    asks BOOLEAN NOT NULL, returned BOOLEAN NOT NULL, started_at REAL NOT NULL, ended_at REAL,
    arguments JSON TEXT, result TEXT, UNIQUE (turn, number)
);
CREATE INDEX tool_steps_by_key ON tool_steps (key);
CREATE INDEX running_tool_steps ON tool_steps (turn, number) WHERE state = 'running';
CREATE TABLE turn_answers (
    id INTEGER PRIMARY KEY, turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE, step INTEGER NOT NULL,
    awaits TEXT, kind TEXT NOT NULL, question TEXT NOT NULL, approved BOOLEAN NOT NULL, said TEXT, by TEXT NOT NULL,
    at REAL NOT NULL
);
CREATE INDEX turn_answers_by_turn ON turn_answers (turn, step);
