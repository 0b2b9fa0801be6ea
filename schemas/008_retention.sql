ALTER TABLE steps ADD COLUMN log_removed_at INTEGER;
CREATE INDEX kept_logs ON steps (started_at) WHERE log_size > 0;

-- One message can tell of several incidents, and then has a folded row for each but the first.
CREATE INDEX messages_by_uuid ON outbox (uuid);
