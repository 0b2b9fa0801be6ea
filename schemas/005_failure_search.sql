-- The causes of all digests, each wording once, so that a search reads a failure that stood for a thousand
-- builds once. Triggers keep both tables, whoever stores or deletes a digest.

CREATE VIEW digest_causes AS
SELECT
  digests.build_id,
  builds.started_at,
  coalesce(nullif(value ->> 'signature', ''), value ->> 'headline') AS signature,
  value ->> 'kind' AS kind,
  value ->> 'headline' AS headline,
  coalesce(value ->> 'file', '') || char(10) ||
    coalesce((SELECT group_concat(atom, char(10)) FROM json_each(cause.value, '$.files')), '') AS files,
  (value ->> 'headline') || char(10) || (value ->> 'excerpt') || char(10) ||
    coalesce((SELECT group_concat(atom, char(10)) || char(10) FROM json_each(cause.value, '$.tests')), '') ||
    coalesce((SELECT group_concat(atom, char(10)) FROM json_each(cause.value, '$.edges')), '') AS text
FROM digests JOIN builds ON builds.id = digests.build_id, json_each(digests.digest, '$.causes') AS cause;

CREATE TABLE wordings (
  id INTEGER PRIMARY KEY,
  signature TEXT NOT NULL,
  kind TEXT NOT NULL,
  headline TEXT NOT NULL,
  files TEXT NOT NULL,  -- One a line.
  text TEXT NOT NULL
) STRICT;
CREATE INDEX wordings_by_signature ON wordings (signature, length(text));

CREATE TABLE wording_sightings (
  wording_id INTEGER NOT NULL REFERENCES wordings,
  started_at INTEGER NOT NULL,  -- The build's.
  build_id INTEGER NOT NULL REFERENCES digests ON DELETE CASCADE,
  PRIMARY KEY (wording_id, started_at, build_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX wording_sightings_by_build ON wording_sightings (build_id);

CREATE TRIGGER note_wordings AFTER INSERT ON digests BEGIN
  INSERT INTO wordings (signature, kind, headline, files, text)
    SELECT signature, kind, headline, files, text FROM digest_causes AS seen
    WHERE build_id = NEW.build_id AND NOT EXISTS (
      SELECT 1 FROM wordings
      WHERE signature = seen.signature AND length(text) = length(seen.text) AND text = seen.text)
    GROUP BY signature, text;
  INSERT INTO wording_sightings
    SELECT DISTINCT wordings.id, started_at, build_id FROM digest_causes AS seen CROSS JOIN wordings
      ON wordings.signature = seen.signature AND length(wordings.text) = length(seen.text)
        AND wordings.text = seen.text
    WHERE build_id = NEW.build_id;
END;

CREATE TRIGGER forget_wording AFTER DELETE ON wording_sightings BEGIN
  DELETE FROM wordings
  WHERE id = OLD.wording_id AND NOT EXISTS (SELECT 1 FROM wording_sightings WHERE wording_id = OLD.wording_id);
END;

-- Passes the digests that are there already through the trigger.
CREATE TEMPORARY TABLE earlier_digests AS SELECT * FROM digests;
DELETE FROM digests;
INSERT INTO digests SELECT * FROM earlier_digests;
DROP TABLE earlier_digests;
