-- What the report says of a pane outlasts it.
CREATE TABLE past_panes (
    id INTEGER PRIMARY KEY, removed_at REAL NOT NULL, report JSON TEXT NOT NULL, turn_ends JSON TEXT NOT NULL
);
CREATE INDEX past_panes_by_time ON past_panes (removed_at);
CREATE TABLE past_pane_calls (
    pane INTEGER NOT NULL REFERENCES past_panes ON DELETE CASCADE, at REAL NOT NULL, model TEXT,
    input INTEGER NOT NULL, output INTEGER NOT NULL, cached INTEGER NOT NULL, cache_write INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL, reasoning INTEGER NOT NULL, cost REAL
);
CREATE INDEX past_pane_calls_by_pane ON past_pane_calls (pane);
-- Not every CLI stores the folder of a session, and a worktree's must not be resumed in another by accident.
CREATE TABLE former_sessions (store TEXT, session TEXT, cwd TEXT NOT NULL, PRIMARY KEY (store, session)) WITHOUT ROWID;
CREATE TRIGGER keep_sessions BEFORE DELETE ON panes BEGIN
    INSERT OR REPLACE INTO former_sessions
    SELECT store, session, cwd FROM bindings JOIN launches ON launch = launches.id
    WHERE pane = old.id AND store IS NOT NULL ORDER BY bindings.id;
END;
