ALTER TABLE steps ADD COLUMN log_removed_at INTEGER;
CREATE INDEX kept_logs ON steps (started_at) WHERE log_size > 0;
