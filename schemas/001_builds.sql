-- Times are milliseconds since 1970 in UTC. Columns marked JSON hold the forms of daemon/model/json.h.

CREATE TABLE builders (
  name TEXT PRIMARY KEY,
  branch TEXT NOT NULL DEFAULT '',
  commit_url TEXT NOT NULL DEFAULT '',
  paused INTEGER NOT NULL DEFAULT 0,
  polled_at INTEGER,
  tip TEXT NOT NULL DEFAULT '',
  cursor TEXT NOT NULL DEFAULT '',
  waiting TEXT NOT NULL DEFAULT '[]'  -- JSON
) STRICT;

CREATE TABLE builds (
  id INTEGER PRIMARY KEY,
  uuid TEXT NOT NULL UNIQUE,
  builder TEXT NOT NULL REFERENCES builders,
  number INTEGER NOT NULL,
  revision TEXT NOT NULL,
  result TEXT NOT NULL,
  flaky INTEGER NOT NULL,
  trigger TEXT NOT NULL,
  started_at INTEGER NOT NULL,
  finished_at INTEGER,
  leftovers TEXT NOT NULL,  -- JSON
  UNIQUE (builder, number)
) STRICT;
CREATE INDEX builds_by_result ON builds (builder, result, number);

CREATE TABLE digests (
  build_id INTEGER PRIMARY KEY REFERENCES builds ON DELETE CASCADE,
  digest TEXT NOT NULL  -- JSON
) STRICT;

CREATE TABLE commits (
  build_id INTEGER NOT NULL REFERENCES builds ON DELETE CASCADE,
  position INTEGER NOT NULL,
  sha TEXT NOT NULL,
  author TEXT NOT NULL,
  email TEXT NOT NULL,
  subject TEXT NOT NULL,
  committed_at INTEGER NOT NULL,
  PRIMARY KEY (build_id, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX commits_by_sha ON commits (sha);

CREATE TABLE ports (
  build_id INTEGER NOT NULL REFERENCES builds ON DELETE CASCADE,
  position INTEGER NOT NULL,
  source TEXT NOT NULL,
  port_commit TEXT NOT NULL,
  diff TEXT NOT NULL,
  PRIMARY KEY (build_id, position)
) STRICT;

-- A step belongs to a build or to a probe; ids rise in the order of running.
CREATE TABLE steps (
  id INTEGER PRIMARY KEY,
  build_id INTEGER REFERENCES builds ON DELETE CASCADE,
  probe_id INTEGER REFERENCES probes ON DELETE CASCADE,
  name TEXT NOT NULL,
  result TEXT NOT NULL,
  reason TEXT NOT NULL DEFAULT '',
  exit_code INTEGER,
  started_at INTEGER NOT NULL,
  finished_at INTEGER,
  command TEXT NOT NULL,
  heading BLOB NOT NULL,
  log_size INTEGER NOT NULL DEFAULT 0,
  edges_done INTEGER NOT NULL DEFAULT 0,
  edges_total INTEGER NOT NULL DEFAULT 0,
  test_totals TEXT NOT NULL DEFAULT '',  -- JSON, or empty
  slowest_edges TEXT NOT NULL DEFAULT '',  -- JSON, or empty
  CHECK ((build_id IS NULL) != (probe_id IS NULL))
) STRICT;
CREATE INDEX steps_by_build ON steps (build_id) WHERE build_id IS NOT NULL;
CREATE INDEX steps_by_probe ON steps (probe_id) WHERE probe_id IS NOT NULL;
CREATE INDEX running_steps ON steps (id) WHERE result = 'running';

CREATE TABLE failed_tests (
  step_id INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
  name TEXT NOT NULL,
  code TEXT NOT NULL,
  PRIMARY KEY (step_id, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX failed_tests_by_name ON failed_tests (name, step_id);

-- Each chunk is one zstd frame, so a log can be read from any offset or line.
CREATE TABLE log_chunks (
  step_id INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
  start INTEGER NOT NULL,
  size INTEGER NOT NULL,
  lines_before INTEGER NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (step_id, start)
) STRICT;

-- The commits whose ports upstream lacks, or that left something for a person, as of the cursor.
CREATE TABLE pending_ports (
  builder TEXT NOT NULL REFERENCES builders,
  position INTEGER NOT NULL,
  source TEXT NOT NULL,
  PRIMARY KEY (builder, position)
) STRICT, WITHOUT ROWID;

-- Where each step last passed: the start of test selection and of a search for a culprit.
CREATE TABLE passes (
  builder TEXT NOT NULL REFERENCES builders,
  step TEXT NOT NULL,
  revision TEXT NOT NULL,
  port_sources TEXT NOT NULL,  -- JSON
  fingerprint TEXT NOT NULL,
  ran_at INTEGER NOT NULL,
  current INTEGER NOT NULL,
  PRIMARY KEY (builder, step)
) STRICT;

CREATE TABLE requests (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  builder TEXT NOT NULL REFERENCES builders,
  kind TEXT NOT NULL,
  revision TEXT NOT NULL,
  clean INTEGER NOT NULL
) STRICT;
