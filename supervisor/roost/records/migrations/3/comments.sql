-- A comment has an id, and the two trees that its writer saw.
CREATE TABLE comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, changeset INTEGER NOT NULL REFERENCES changesets ON DELETE CASCADE,
    key TEXT NOT NULL, comment JSON TEXT NOT NULL, root TEXT NOT NULL, trees JSON TEXT, UNIQUE (changeset, key)
);
