CREATE TABLE panes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, vendor TEXT NOT NULL, cwd TEXT NOT NULL,
    model TEXT, args JSON TEXT NOT NULL, mcp BOOLEAN NOT NULL, restart BOOLEAN NOT NULL,
    team TEXT, parent INTEGER REFERENCES panes ON DELETE SET NULL, depth INTEGER NOT NULL, branch TEXT,
    budget JSON TEXT, owner JSON TEXT, stopped BOOLEAN NOT NULL, restarts INTEGER NOT NULL, restart_at REAL,
    state TEXT NOT NULL, since REAL NOT NULL, ask JSON TEXT, held TEXT, error JSON TEXT, unseen TEXT
);
CREATE TABLE launches (
    id INTEGER PRIMARY KEY AUTOINCREMENT, pane INTEGER NOT NULL REFERENCES panes ON DELETE CASCADE,
    token TEXT NOT NULL, guest BOOLEAN NOT NULL, vendor TEXT NOT NULL, cwd TEXT NOT NULL, pid INTEGER,
    store TEXT, store_env JSON TEXT NOT NULL, marker TEXT NOT NULL, marker_due BOOLEAN NOT NULL,
    version TEXT, drift TEXT, estimates BOOLEAN NOT NULL, started_at REAL NOT NULL, ended_at REAL,
    exit_code INTEGER, entered BOOLEAN NOT NULL, cut_off BOOLEAN NOT NULL
);
CREATE INDEX launches_by_pane ON launches (pane);
CREATE INDEX launches_by_token ON launches (token);
CREATE TABLE bindings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, launch INTEGER NOT NULL REFERENCES launches ON DELETE CASCADE,
    session TEXT NOT NULL, created_at REAL, how TEXT NOT NULL, cursor JSON TEXT NOT NULL, turn INTEGER,
    history_before REAL, started_at REAL NOT NULL, ended_at REAL
);
CREATE INDEX bindings_by_launch ON bindings (launch);
CREATE INDEX bindings_by_session ON bindings (session);
CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT, pane INTEGER NOT NULL REFERENCES panes ON DELETE CASCADE,
    session TEXT NOT NULL, key TEXT NOT NULL, prompt TEXT NOT NULL, reply TEXT, step TEXT, likely TEXT, said TEXT,
    outcome TEXT, error JSON TEXT, started_at REAL NOT NULL, ended_at REAL, UNIQUE (pane, key)
);
CREATE INDEX turns_by_pane ON turns (pane);
CREATE INDEX open_turns ON turns (pane) WHERE outcome IS NULL;
CREATE TABLE calls (
    id INTEGER PRIMARY KEY, pane INTEGER NOT NULL REFERENCES panes ON DELETE CASCADE, key TEXT NOT NULL,
    turn INTEGER, model TEXT, input INTEGER NOT NULL, output INTEGER NOT NULL, cached INTEGER NOT NULL,
    cache_write INTEGER NOT NULL, cache_write_1h INTEGER NOT NULL, reasoning INTEGER NOT NULL, cost REAL,
    UNIQUE (pane, key)
);
CREATE INDEX calls_by_turn ON calls (turn);
CREATE TABLE history (
    pane INTEGER NOT NULL REFERENCES panes ON DELETE CASCADE, key TEXT NOT NULL, PRIMARY KEY (pane, key)
) WITHOUT ROWID;
CREATE TABLE prompts (
    id INTEGER PRIMARY KEY AUTOINCREMENT, pane INTEGER NOT NULL REFERENCES panes ON DELETE CASCADE,
    text TEXT NOT NULL, message TEXT NOT NULL, sender TEXT, urgent BOOLEAN NOT NULL, state TEXT NOT NULL, why TEXT,
    attempt INTEGER NOT NULL, turn INTEGER, queued_at REAL NOT NULL, typed_at REAL, UNIQUE (message, pane)
);
CREATE INDEX prompts_by_state ON prompts (pane, state);
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, kind TEXT NOT NULL, pane TEXT, data TEXT NOT NULL
);
CREATE INDEX events_by_pane ON events (pane);
CREATE TABLE layout (revision INTEGER NOT NULL, document JSON TEXT NOT NULL);
INSERT INTO layout VALUES (0, '{}');
CREATE TABLE worktrees (
    id INTEGER PRIMARY KEY AUTOINCREMENT, repository TEXT NOT NULL, path TEXT NOT NULL UNIQUE, branch TEXT NOT NULL,
    base TEXT NOT NULL, new_branch BOOLEAN NOT NULL, ready BOOLEAN NOT NULL
);
