-- A pull request stays on record for the report after its changeset has gone.
CREATE TABLE pull_works (
    id INTEGER PRIMARY KEY AUTOINCREMENT, changeset INTEGER NOT NULL UNIQUE, author INTEGER, name TEXT NOT NULL,
    pushes INTEGER NOT NULL, shown TEXT, followed BOOLEAN NOT NULL, rounds INTEGER NOT NULL, mending INTEGER,
    mixed BOOLEAN NOT NULL, sent_back TEXT, halted TEXT, why TEXT, changed_at REAL NOT NULL
);
CREATE TABLE pulls (
    id INTEGER PRIMARY KEY AUTOINCREMENT, work INTEGER NOT NULL REFERENCES pull_works ON DELETE CASCADE,
    changeset INTEGER NOT NULL UNIQUE, repository TEXT NOT NULL, branch TEXT NOT NULL, target JSON TEXT NOT NULL,
    base TEXT NOT NULL, ours JSON TEXT NOT NULL, theirs TEXT, superseded JSON TEXT NOT NULL, pushed_at REAL NOT NULL,
    number INTEGER, url TEXT NOT NULL, state TEXT, title TEXT NOT NULL, draft BOOLEAN NOT NULL, head TEXT, checks TEXT,
    review TEXT, conflicts BOOLEAN NOT NULL, merged_as TEXT, failed JSON TEXT NOT NULL, comments JSON TEXT NOT NULL,
    told JSON TEXT NOT NULL, trouble TEXT, not_before REAL NOT NULL, offered TEXT
);
CREATE INDEX pulls_by_work ON pulls (work);
CREATE INDEX pulls_by_state ON pulls (state);
ALTER TABLE worktrees ADD COLUMN upstream TEXT;
ALTER TABLE worktrees ADD COLUMN merged TEXT;
ALTER TABLE worktrees ADD COLUMN merged_as TEXT;
