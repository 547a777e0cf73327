CREATE TABLE backlogs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL UNIQUE, running BOOLEAN NOT NULL, jobs INTEGER NOT NULL,
    names JSON TEXT NOT NULL, variables JSON TEXT NOT NULL, umask INTEGER NOT NULL, branch TEXT
);
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, name TEXT NOT NULL UNIQUE, title TEXT NOT NULL,
    source TEXT, after JSON TEXT NOT NULL, vendors JSON TEXT NOT NULL, reviewer TEXT, ending TEXT NOT NULL,
    most_tries INTEGER NOT NULL, budget JSON TEXT, sandbox BOOLEAN NOT NULL, proposed_by TEXT,
    version INTEGER NOT NULL, state TEXT NOT NULL, why TEXT, changed_at REAL NOT NULL, on_any_base BOOLEAN NOT NULL,
    stuck_on TEXT, started_at REAL, path TEXT, pane INTEGER, first_pane INTEGER, vendor INTEGER NOT NULL,
    tries INTEGER NOT NULL, attempts INTEGER NOT NULL, resumes INTEGER NOT NULL, pending JSON TEXT,
    turns_seen JSON TEXT NOT NULL, finding JSON TEXT, sent_back TEXT, landing INTEGER NOT NULL, landed_as TEXT,
    landed_on TEXT, cost REAL, cleaned BOOLEAN NOT NULL, prompt INTEGER,
    upstreams JSON TEXT NOT NULL, pull_work INTEGER, pushes INTEGER NOT NULL, UNIQUE (project, source)
);
CREATE INDEX tasks_by_state ON tasks (state, cleaned);
CREATE INDEX tasks_by_path ON tasks (path);
CREATE INDEX tasks_by_pane ON tasks (pane);
-- Apart from the rows, which are read far more often.
CREATE TABLE task_texts (task INTEGER PRIMARY KEY REFERENCES tasks, text TEXT NOT NULL);
CREATE TABLE task_turns (id INTEGER PRIMARY KEY, task INTEGER NOT NULL REFERENCES tasks, turn JSON TEXT NOT NULL);
CREATE INDEX task_turns_by_task ON task_turns (task);
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT, changeset INTEGER NOT NULL, task INTEGER, author INTEGER, vendor TEXT NOT NULL,
    revision TEXT NOT NULL, sandbox BOOLEAN NOT NULL, branch TEXT NOT NULL, pane INTEGER, prompt INTEGER,
    verdict TEXT, comments JSON TEXT NOT NULL, reply TEXT, judged BOOLEAN NOT NULL, ended_at REAL
);
CREATE INDEX reviews_by_task ON reviews (task);
CREATE INDEX reviews_by_end ON reviews (ended_at);
ALTER TABLE panes ADD COLUMN task JSON TEXT;
ALTER TABLE changesets ADD COLUMN title TEXT;
ALTER TABLE landings ADD COLUMN by_hook BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE team_budgets ADD COLUMN called TEXT;
