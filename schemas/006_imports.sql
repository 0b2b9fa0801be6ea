-- The old bot's logs that were taken in. A row outlives its build, so that what was pruned isn't imported again.
CREATE TABLE imports (
  builder TEXT NOT NULL REFERENCES builders,
  number INTEGER NOT NULL,
  log_size INTEGER NOT NULL,
  PRIMARY KEY (builder, number)
) STRICT, WITHOUT ROWID;
