ALTER TABLE panes ADD COLUMN check_waived BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN unseen_failure BOOLEAN NOT NULL DEFAULT 0;
CREATE INDEX unseen_failures ON turns (pane) WHERE unseen_failure;
