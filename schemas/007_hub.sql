-- On a builder that has a hub.

-- At most one row. While there is none, the triggers below do nothing.
CREATE TABLE uplink (
  builder TEXT PRIMARY KEY,
  receipt TEXT NOT NULL DEFAULT '',  -- The id of the last upload that the hub is known to have taken.
  last_build INTEGER NOT NULL DEFAULT 0  -- The highest number that the hub has for this builder.
) STRICT;

-- What has changed since the hub last had it whole. The kinds are store::RecordKind's, in the order of sending.
CREATE TABLE backlog (
  kind INTEGER NOT NULL,
  key INTEGER NOT NULL,
  version INTEGER NOT NULL DEFAULT 0,  -- Tells of a change made while an upload was under way.
  PRIMARY KEY (kind, key)
) STRICT, WITHOUT ROWID;

CREATE VIEW changes (kind, key) AS SELECT kind, key FROM backlog;
CREATE TRIGGER note_change INSTEAD OF INSERT ON changes WHEN EXISTS (SELECT 1 FROM uplink) BEGIN
  INSERT INTO backlog (kind, key) VALUES (NEW.kind, NEW.key) ON CONFLICT DO UPDATE SET version = version + 1;
END;

CREATE TRIGGER note_new_build AFTER INSERT ON builds BEGIN INSERT INTO changes VALUES (0, NEW.id); END;
CREATE TRIGGER note_build AFTER UPDATE OF result ON builds BEGIN INSERT INTO changes VALUES (0, NEW.id); END;
CREATE TRIGGER note_new_incident AFTER INSERT ON incidents BEGIN INSERT INTO changes VALUES (1, NEW.id); END;
CREATE TRIGGER note_incident AFTER UPDATE ON incidents BEGIN INSERT INTO changes VALUES (1, NEW.id); END;
CREATE TRIGGER note_new_probe AFTER INSERT ON probes BEGIN INSERT INTO changes VALUES (2, NEW.id); END;
CREATE TRIGGER note_probe AFTER UPDATE ON probes BEGIN INSERT INTO changes VALUES (2, NEW.id); END;
CREATE TRIGGER note_event AFTER INSERT ON events BEGIN INSERT INTO changes VALUES (3, NEW.id); END;
CREATE TRIGGER note_new_flake AFTER INSERT ON flakes BEGIN INSERT INTO changes VALUES (4, 0); END;
CREATE TRIGGER note_flake AFTER UPDATE ON flakes BEGIN INSERT INTO changes VALUES (4, 0); END;
-- A new step is updated at once. A log that shrinks has been pruned, which is no news for the hub.
CREATE TRIGGER note_step AFTER UPDATE OF result, log_size ON steps WHEN NEW.log_size >= OLD.log_size BEGIN
  INSERT INTO changes VALUES (iif(NEW.build_id IS NULL, 2, 0), coalesce(NEW.build_id, NEW.probe_id));
END;

-- On a hub.

CREATE TABLE presence (
  builder TEXT PRIMARY KEY REFERENCES builders,
  heard_at INTEGER,
  silent INTEGER NOT NULL DEFAULT 0,
  receipt TEXT NOT NULL DEFAULT '',  -- The id of the last upload taken,
  receipt_before TEXT NOT NULL DEFAULT ''  -- and of the one that it followed.
) STRICT;

-- A row's origin is "BUILDER/ID", with the id that its builder sends it under.
ALTER TABLE incidents ADD COLUMN origin TEXT;
ALTER TABLE probes ADD COLUMN origin TEXT;
ALTER TABLE events ADD COLUMN origin TEXT;
CREATE UNIQUE INDEX incidents_by_origin ON incidents (origin) WHERE origin IS NOT NULL;
CREATE UNIQUE INDEX probes_by_origin ON probes (origin) WHERE origin IS NOT NULL;
CREATE UNIQUE INDEX events_by_origin ON events (origin) WHERE origin IS NOT NULL;

-- As the builder last sent them, so that only a change there overrides what was set here.
ALTER TABLE incidents ADD COLUMN acknowledged_at_origin INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN muted_at_origin INTEGER NOT NULL DEFAULT 0;

-- Equal for the incidents that have one cause.
ALTER TABLE incidents ADD COLUMN shared_cause INTEGER;
CREATE INDEX incidents_by_shared_cause ON incidents (shared_cause) WHERE shared_cause IS NOT NULL;

-- News of a culprit that waits for the other builders' results before it joins the events.
CREATE TABLE held_events (
  id INTEGER PRIMARY KEY,
  origin TEXT NOT NULL UNIQUE,
  kind TEXT NOT NULL,
  incident_id INTEGER NOT NULL REFERENCES incidents ON DELETE CASCADE,
  build_number INTEGER,
  text TEXT NOT NULL,
  time INTEGER NOT NULL
) STRICT;
CREATE INDEX held_events_by_incident ON held_events (incident_id);
