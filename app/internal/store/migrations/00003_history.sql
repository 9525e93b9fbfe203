-- +goose Up
-- finishing_head is the commit that was merged, from the merge until its verdict is final.
ALTER TABLE pulls ADD COLUMN finishing_head TEXT NOT NULL DEFAULT '';
CREATE INDEX pulls_by_finishing_head ON pulls (installation, repository, finishing_head);

-- The verdicts that a later one has replaced in reports. The links of old check runs lead to them.
CREATE TABLE past_reports (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    number       BIGINT NOT NULL,
    -- position counts a pull request's past verdicts from 1.
    position     BIGINT NOT NULL,
    head         TEXT NOT NULL,
    -- logs_since is when it was replaced, in Unix seconds. It is 0 once its logs are dropped.
    logs_since   BIGINT NOT NULL,
    summary      TEXT NOT NULL,
    report       TEXT NOT NULL,
    PRIMARY KEY (installation, repository, number, position)
);
CREATE INDEX past_reports_with_logs ON past_reports (logs_since) WHERE logs_since > 0;
