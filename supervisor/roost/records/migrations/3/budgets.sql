-- Each pane that a pane's work came from, however far back. It outlasts them, as their budgets do.
CREATE TABLE lineage (pane INTEGER NOT NULL, ancestor INTEGER NOT NULL, PRIMARY KEY (pane, ancestor)) WITHOUT ROWID;
CREATE INDEX lineage_by_ancestor ON lineage (ancestor);
INSERT INTO lineage WITH RECURSIVE line(pane, ancestor) AS (
    SELECT id, id FROM panes UNION SELECT line.pane, parent FROM line JOIN panes ON id = ancestor WHERE parent NOTNULL)
SELECT pane, ancestor FROM line;
CREATE TABLE budgets (id INTEGER PRIMARY KEY, pane INTEGER NOT NULL UNIQUE, budget JSON TEXT NOT NULL, overspent TEXT);
INSERT INTO budgets (pane, budget) SELECT id, budget FROM panes WHERE budget NOTNULL;
ALTER TABLE panes ADD COLUMN budget_of INTEGER;
UPDATE panes SET budget_of = id WHERE budget NOTNULL;
ALTER TABLE past_calls ADD COLUMN pane INTEGER;
CREATE INDEX past_calls_by_pane ON past_calls (pane);
DROP TRIGGER keep_calls;
CREATE TRIGGER keep_calls BEFORE DELETE ON panes BEGIN
    INSERT INTO past_calls (
        pane, name, vendor, team, store, removed_at,
        key, model, input, output, cached, cache_write, cache_write_1h, reasoning, cost)
    SELECT old.id, old.name, old.vendor, old.team,
        (SELECT store FROM launches WHERE pane = old.id AND store IS NOT NULL ORDER BY id DESC LIMIT 1),
        (julianday('now') - 2440587.5) * 86400,
        key, model, input, output, cached, cache_write, cache_write_1h, reasoning, cost
    FROM calls WHERE pane = old.id;
END;
-- The pane that last stood for an entry of a project's file that has a budget.
CREATE TABLE saved_budgets (file TEXT NOT NULL, name TEXT NOT NULL, pane INTEGER NOT NULL, PRIMARY KEY (file, name));
