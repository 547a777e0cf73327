-- A launch of the first release was known by its token alone.
ALTER TABLE launches ADD COLUMN secret TEXT NOT NULL DEFAULT '';
UPDATE launches SET secret = token;
-- The first release gave a prompt to its host under this name, and that host may still run.
ALTER TABLE prompts ADD COLUMN ticket TEXT NOT NULL DEFAULT '';
UPDATE prompts SET ticket = id || '.' || attempt;
