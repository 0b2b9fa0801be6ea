CREATE TABLE incidents (
  id INTEGER PRIMARY KEY,
  builder TEXT NOT NULL REFERENCES builders,
  step TEXT NOT NULL,
  signature TEXT NOT NULL,
  signature_version INTEGER NOT NULL,
  verdict TEXT NOT NULL,
  explanation TEXT NOT NULL,
  first_build INTEGER,
  last_build INTEGER,
  fixed_build INTEGER,
  first_revision TEXT NOT NULL,
  last_good TEXT NOT NULL,
  fixed_revision TEXT NOT NULL,
  opened_at INTEGER NOT NULL,
  closed_at INTEGER,
  revert_command TEXT NOT NULL,
  needs_port INTEGER NOT NULL,
  acknowledged INTEGER NOT NULL DEFAULT 0,
  muted INTEGER NOT NULL DEFAULT 0,
  culprit TEXT,  -- JSON
  suspects TEXT NOT NULL,  -- JSON
  cause TEXT NOT NULL,  -- JSON
  range_start TEXT NOT NULL DEFAULT '',
  sightings INTEGER NOT NULL DEFAULT 1,
  port_sources TEXT NOT NULL  -- JSON: the ports that were applied at range_start
) STRICT;
CREATE INDEX open_incidents ON incidents (builder) WHERE closed_at IS NULL;
CREATE INDEX incidents_by_signature ON incidents (signature);
CREATE INDEX incidents_by_build ON incidents (builder, coalesce(fixed_build, last_build), first_build);

CREATE TABLE probes (
  id INTEGER PRIMARY KEY,
  incident_id INTEGER NOT NULL REFERENCES incidents ON DELETE CASCADE,
  revision TEXT NOT NULL,
  purpose TEXT NOT NULL,
  outcome TEXT NOT NULL,
  detail TEXT NOT NULL DEFAULT '',
  started_at INTEGER NOT NULL,
  finished_at INTEGER,
  host INTEGER  -- Another incident's probe, whose steps are this one's too.
) STRICT;
CREATE INDEX probes_by_incident ON probes (incident_id);

CREATE TABLE flakes (
  builder TEXT NOT NULL REFERENCES builders,
  name TEXT NOT NULL,
  flakes INTEGER NOT NULL DEFAULT 0,
  last_flake_at INTEGER,
  quarantined INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (builder, name)
) STRICT, WITHOUT ROWID;

-- The outbox's first stage: written with the change that each row tells of, and made into messages later.
CREATE TABLE events (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  builder TEXT NOT NULL REFERENCES builders,
  incident_id INTEGER REFERENCES incidents ON DELETE CASCADE,
  build_number INTEGER,
  text TEXT NOT NULL,
  time INTEGER NOT NULL
) STRICT;
CREATE INDEX events_by_incident ON events (incident_id, kind) WHERE incident_id IS NOT NULL;
