-- What the pages need in order to answer as fast over years of builds as over a day's.

CREATE INDEX green_builds ON builds (builder, number)
  WHERE (result = 'passed' OR (result = 'failed' AND flaky)) AND trigger != 'rebuild at revision';
CREATE INDEX red_builds ON builds (builder, number)
  WHERE result = 'failed' AND NOT flaky AND trigger != 'rebuild at revision';
CREATE INDEX flaky_builds ON builds (builder, number) WHERE flaky;

CREATE INDEX incidents_by_culprit ON incidents (json_extract(culprit, '$.sha')) WHERE culprit IS NOT NULL;

-- Authors are few, so a search for part of a name can read them all.
CREATE TABLE authors (
  name TEXT NOT NULL,
  email TEXT NOT NULL,
  PRIMARY KEY (name, email)
) STRICT, WITHOUT ROWID;
INSERT INTO authors SELECT DISTINCT author, email FROM commits;
CREATE TRIGGER note_author AFTER INSERT ON commits BEGIN
  INSERT INTO authors VALUES (NEW.author, NEW.email) ON CONFLICT DO NOTHING;
END;
CREATE INDEX commits_by_author ON commits (author, email, build_id);
