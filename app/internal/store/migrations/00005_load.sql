-- +goose Up

-- The encrypted comments that the intake has left for the reconcile to read.
ALTER TABLE notes ADD COLUMN texts TEXT NOT NULL DEFAULT '';

-- The writes that count against an installation's pace.
CREATE TABLE paced_writes (
    installation BIGINT NOT NULL,
    at_ms        BIGINT NOT NULL
);
CREATE INDEX paced_writes_by_time ON paced_writes (installation, at_ms);

-- The repositories whose open pull requests a sweep has listed.
CREATE TABLE swept_repositories (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    PRIMARY KEY (installation, repository)
);
INSERT INTO swept_repositories SELECT DISTINCT installation, repository FROM pulls;
