-- The outbox's second stage: one row for each message and recipient, made from the events.
CREATE TABLE outbox (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  uuid TEXT NOT NULL,  -- The message's id: the same on every try, and for all who get that message.
  channel TEXT NOT NULL,
  recipient TEXT NOT NULL,  -- Empty but for mail.
  role TEXT NOT NULL,
  topic TEXT NOT NULL,
  incident_id INTEGER REFERENCES incidents ON DELETE CASCADE,
  subject TEXT NOT NULL,
  state TEXT NOT NULL,
  detail TEXT NOT NULL DEFAULT '',
  attempts INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  due_at INTEGER NOT NULL,
  not_before INTEGER NOT NULL DEFAULT 0,  -- The receiver's Retry-After, which outlasts a restart.
  finished_at INTEGER,
  content TEXT NOT NULL  -- JSON; emptied when the row is finished.
) STRICT;
CREATE INDEX waiting_messages ON outbox (channel, recipient, id) WHERE finished_at IS NULL;
CREATE INDEX messages_by_state ON outbox (state, channel, finished_at);
CREATE INDEX messages_by_incident ON outbox (incident_id, finished_at);

-- The last event that has been made into messages, and the last that is in a summary of flakes.
CREATE TABLE event_cursors (
  name TEXT PRIMARY KEY,
  event_id INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
