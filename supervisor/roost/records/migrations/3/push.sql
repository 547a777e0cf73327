ALTER TABLE web_devices ADD COLUMN push_problem TEXT;
