CREATE INDEX denials_by_pane ON audit (pane_id, at) WHERE decision = 'deny';
