-- The lists and the figures. All here is derived from the reports and the receipts, so a backup leaves it out.
-- A server fills in what is missing when it starts.

-- +goose Up
CREATE TABLE listed_repositories (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    owner        TEXT NOT NULL,
    name         TEXT NOT NULL,
    PRIMARY KEY (installation, repository)
);

-- One row for each pull request that has a report.
CREATE TABLE listings (
    installation  BIGINT NOT NULL,
    repository    BIGINT NOT NULL,
    number        BIGINT NOT NULL,
    -- source is a hash of what the row was derived from.
    source        TEXT NOT NULL,
    -- words are what a search looks in, in lower case.
    words         TEXT NOT NULL,
    -- Since when it waits for one of the approvers, in Unix microseconds, or 0.
    waiting_since BIGINT NOT NULL,
    approvers     TEXT NOT NULL,
    listing       TEXT NOT NULL,
    PRIMARY KEY (installation, repository, number)
);
-- A search reads only this.
CREATE INDEX listings_words ON listings (installation, repository, number, words);
CREATE INDEX listings_waiting ON listings (installation, repository, approvers, waiting_since) WHERE waiting_since > 0;

-- A tag is one thing that is true of a pull request, such as "state open". Filters choose by them.
CREATE TABLE tags (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    number       BIGINT NOT NULL,
    -- week is the date of a Monday, or empty for all time.
    week         TEXT NOT NULL,
    name         TEXT NOT NULL,
    -- times is above 1 only where claims are counted.
    times        BIGINT NOT NULL,
    PRIMARY KEY (installation, repository, week, name, number)
);
CREATE INDEX tags_by_pull ON tags (installation, repository, number);

-- The sums of the tags, which are the figures. They are kept, so that a page does not slow as a repository grows.
CREATE TABLE tag_totals (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    week         TEXT NOT NULL,
    name         TEXT NOT NULL,
    pulls        BIGINT NOT NULL,
    times        BIGINT NOT NULL,
    PRIMARY KEY (installation, repository, week, name)
);

DROP INDEX pulls_by_repository;
CREATE INDEX pulls_by_repository ON pulls (repository, installation);
CREATE INDEX receipts_of_pull ON receipts (installation, repository, number, decided_at);
