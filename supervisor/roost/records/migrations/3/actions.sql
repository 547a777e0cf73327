-- Requests that came with a key. `status` is null until one has its answer.
CREATE TABLE keyed_requests (key TEXT PRIMARY KEY, digest TEXT NOT NULL, at REAL NOT NULL, status INTEGER, answer BLOB);
CREATE INDEX keyed_requests_by_time ON keyed_requests (at);
ALTER TABLE panes ADD COLUMN answered JSON TEXT NOT NULL DEFAULT '[]';
