-- Written in the SQL that SQLite and PostgreSQL share.
-- Every row belongs to one installation and repository id; nothing crosses them.

-- +goose Up
CREATE TABLE deliveries (
    guid        TEXT PRIMARY KEY,
    received_at BIGINT NOT NULL
);

-- Deliveries that came in a flood, stored but not yet applied.
CREATE TABLE parked (
    at_ns BIGINT NOT NULL,
    batch TEXT NOT NULL
);

-- A merge group is a row here too, with a negative number taken from its commit.
CREATE TABLE pulls (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    number       BIGINT NOT NULL,
    owner        TEXT NOT NULL,
    name         TEXT NOT NULL,
    -- head is empty until the first reconcile, and again once the pull request is closed.
    head         TEXT NOT NULL DEFAULT '',
    base_branch  TEXT NOT NULL DEFAULT '',
    -- Until then, in Unix seconds, deployments, releases and other Apps' check runs wake it.
    watch_until  BIGINT NOT NULL DEFAULT 0,
    -- wakes counts the requests for a reconcile; job is the one that serves them, or 0.
    wakes        BIGINT NOT NULL DEFAULT 0,
    job          BIGINT NOT NULL DEFAULT 0,
    failures     BIGINT NOT NULL DEFAULT 0,
    -- After a failure or a burst, the job waits until then, in Unix milliseconds.
    rests_until  BIGINT NOT NULL DEFAULT 0,
    -- delivery is the latest webhook that woke it, for the log.
    delivery     TEXT NOT NULL DEFAULT '',
    -- closed_at is its last change while closed, in Unix seconds. It is 0 while open, and once its logs are dropped.
    closed_at    BIGINT NOT NULL DEFAULT 0,
    state        TEXT NOT NULL DEFAULT '{}',
    PRIMARY KEY (installation, repository, number)
);
CREATE INDEX pulls_by_head ON pulls (installation, repository, head);
CREATE INDEX pulls_by_repository ON pulls (repository);
CREATE INDEX pulls_closed ON pulls (closed_at) WHERE closed_at > 0;
CREATE INDEX pulls_queued ON pulls (installation) WHERE job <> 0;

-- What a webhook knew that GitHub may no longer show, kept until a reconcile has used it.
CREATE TABLE notes (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    number       BIGINT NOT NULL,
    digest       TEXT NOT NULL,
    wake         BIGINT NOT NULL,
    note         TEXT NOT NULL,
    PRIMARY KEY (installation, repository, number, digest)
);

CREATE TABLE revisions (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    number       BIGINT NOT NULL,
    position     BIGINT NOT NULL,
    revision     TEXT NOT NULL,
    PRIMARY KEY (installation, repository, number, position)
);

CREATE TABLE runs (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    number       BIGINT NOT NULL,
    run_key      TEXT NOT NULL,
    head         TEXT NOT NULL,
    job          BIGINT NOT NULL,
    run          TEXT NOT NULL,
    failures     BIGINT NOT NULL DEFAULT 0,
    finished_at  BIGINT NOT NULL DEFAULT 0,
    -- results is NULL until the run has finished.
    results      TEXT,
    passed       BOOLEAN NOT NULL DEFAULT FALSE,
    toolchains   TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (installation, repository, number, run_key)
);
CREATE INDEX runs_by_head ON runs (installation, repository, head);
CREATE INDEX runs_queued ON runs (installation) WHERE results IS NULL;

-- The newest check run of each name on a commit.
CREATE TABLE check_runs (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    head         TEXT NOT NULL,
    name         TEXT NOT NULL,
    id           BIGINT NOT NULL,
    conclusion   TEXT NOT NULL,
    digest       TEXT NOT NULL,
    -- A write that GitHub may or may not have made, or null.
    attempt      TEXT NOT NULL DEFAULT 'null',
    PRIMARY KEY (installation, repository, head, name)
);

-- What the buttons of each gate cover. One on an older run can still be pressed.
CREATE TABLE buttons (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    check_run    BIGINT NOT NULL,
    covers       TEXT NOT NULL,
    PRIMARY KEY (installation, repository, check_run)
);

-- Every verdict that had an outcome. The id is random, so knowing it is the right to read the envelope.
CREATE TABLE receipts (
    id           TEXT PRIMARY KEY,
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    number       BIGINT NOT NULL,
    exempt       BOOLEAN NOT NULL,
    -- In Unix microseconds.
    decided_at   BIGINT NOT NULL,
    envelope     TEXT NOT NULL
);
CREATE INDEX receipts_by_time ON receipts (installation, repository, decided_at);

-- Random keys that all servers on this database share, in hex.
CREATE TABLE seeds (
    purpose TEXT PRIMARY KEY,
    seed    TEXT NOT NULL
);

-- The latest verdict on each pull request, for its page.
CREATE TABLE reports (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    number       BIGINT NOT NULL,
    report       TEXT NOT NULL,
    PRIMARY KEY (installation, repository, number)
);

-- The output of runs, in pieces as it comes, until their verdict holds it.
CREATE TABLE live_logs (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    number       BIGINT NOT NULL,
    job          BIGINT NOT NULL,
    position     BIGINT NOT NULL,
    piece        TEXT NOT NULL,
    PRIMARY KEY (installation, repository, number, job, position)
);

-- What the App no longer serves. Repository 0 stands for a whole installation.
CREATE TABLE withdrawals (
    installation BIGINT NOT NULL,
    repository   BIGINT NOT NULL,
    -- A suspension keeps the records; a removal does not.
    removed      BOOLEAN NOT NULL,
    PRIMARY KEY (installation, repository)
);

-- Until when GitHub wants no request from an installation.
CREATE TABLE pauses (
    installation BIGINT PRIMARY KEY,
    until_ms     BIGINT NOT NULL
);

-- When each recurring chore was last claimed, or how far it has come.
CREATE TABLE chores (
    name  TEXT PRIMARY KEY,
    at_ms BIGINT NOT NULL
);

-- One row, written to learn whether the database can store.
CREATE TABLE probes (
    id    BIGINT PRIMARY KEY,
    noise TEXT NOT NULL
);

-- How often we have asked GitHub to send a failed delivery again.
CREATE TABLE redeliveries (
    guid     TEXT PRIMARY KEY,
    asked    BIGINT NOT NULL,
    first_at BIGINT NOT NULL
);
