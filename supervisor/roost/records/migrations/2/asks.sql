-- The first release kept only a question's text.
UPDATE panes SET ask = json_insert(
    ask, '$.tool', NULL, '$.command', NULL, '$.detail', NULL, '$.options', json('[]'), '$.whole', json('false'),
    '$.takes', json('["approve", "deny"]')
) WHERE ask IS NOT NULL;
ALTER TABLE panes ADD COLUMN on_ask TEXT NOT NULL DEFAULT 'wait';
ALTER TABLE panes ADD COLUMN policy JSON TEXT NOT NULL DEFAULT '{}';
ALTER TABLE launches ADD COLUMN guard TEXT;
CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, pane_id INTEGER NOT NULL, at REAL NOT NULL,
    pane TEXT NOT NULL, command TEXT NOT NULL, decision TEXT NOT NULL, by TEXT NOT NULL, rule TEXT
);
