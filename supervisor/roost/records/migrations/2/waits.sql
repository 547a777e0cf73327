ALTER TABLE panes ADD COLUMN account TEXT;
ALTER TABLE panes ADD COLUMN on_limit TEXT;
ALTER TABLE panes ADD COLUMN on_fail TEXT NOT NULL DEFAULT 'go';
ALTER TABLE panes ADD COLUMN halted TEXT;
ALTER TABLE panes ADD COLUMN hold JSON TEXT;
ALTER TABLE panes ADD COLUMN limited_until REAL;
ALTER TABLE panes ADD COLUMN retrying JSON TEXT;
ALTER TABLE panes ADD COLUMN moved_to INTEGER REFERENCES panes ON DELETE SET NULL;
ALTER TABLE panes ADD COLUMN warning TEXT;
ALTER TABLE prompts ADD COLUMN waited BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE prompts ADD COLUMN tries INTEGER NOT NULL DEFAULT 0;
ALTER TABLE prompts ADD COLUMN sequel INTEGER;
ALTER TABLE turns ADD COLUMN acted BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN judged BOOLEAN NOT NULL DEFAULT 0;
UPDATE turns SET judged = 1 WHERE outcome IS NOT NULL;
CREATE INDEX unjudged_turns ON turns (pane) WHERE NOT judged;
CREATE INDEX prompts_by_turn ON prompts (turn);
CREATE TABLE limits (
    id INTEGER PRIMARY KEY, vendor TEXT NOT NULL, account TEXT, home TEXT NOT NULL, said TEXT,
    since REAL NOT NULL, until REAL NOT NULL, resets_at REAL, refusals INTEGER NOT NULL, gate REAL NOT NULL,
    windows JSON TEXT NOT NULL, UNIQUE (vendor, home)
);
CREATE TABLE team_budgets (
    id INTEGER PRIMARY KEY, team TEXT NOT NULL UNIQUE, budget JSON TEXT NOT NULL, since REAL NOT NULL, overspent TEXT
);
-- What a pane spent outlasts it: for `usage --by pane`, and so that removing a member gives its team nothing back.
CREATE TABLE past_calls (
    name TEXT NOT NULL, vendor TEXT NOT NULL, team TEXT, store TEXT, removed_at REAL NOT NULL, key TEXT NOT NULL,
    model TEXT, input INTEGER NOT NULL, output INTEGER NOT NULL, cached INTEGER NOT NULL, cache_write INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL, reasoning INTEGER NOT NULL, cost REAL
);
CREATE INDEX past_calls_by_team ON past_calls (team, removed_at) WHERE team IS NOT NULL;
CREATE TRIGGER keep_calls BEFORE DELETE ON panes BEGIN
    INSERT INTO past_calls
    SELECT old.name, old.vendor, old.team,
        (SELECT store FROM launches WHERE pane = old.id AND store IS NOT NULL ORDER BY id DESC LIMIT 1),
        (julianday('now') - 2440587.5) * 86400,
        key, model, input, output, cached, cache_write, cache_write_1h, reasoning, cost
    FROM calls WHERE pane = old.id;
END;
ALTER TABLE panes ADD COLUMN fork_of TEXT;
ALTER TABLE panes ADD COLUMN copied_until REAL;
