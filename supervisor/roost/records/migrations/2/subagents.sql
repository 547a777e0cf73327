ALTER TABLE turns ADD COLUMN subagents JSON TEXT NOT NULL DEFAULT '{}';
-- Prompts that joined a running turn.
CREATE TABLE steers (
    pane INTEGER NOT NULL REFERENCES panes ON DELETE CASCADE, key TEXT NOT NULL, turn INTEGER NOT NULL,
    PRIMARY KEY (pane, key)
) WITHOUT ROWID;
