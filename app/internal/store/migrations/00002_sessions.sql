-- +goose Up
-- A session cookie works only while its row is here. A row names no person, and holds no token.
CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    -- In Unix seconds.
    expires_at BIGINT NOT NULL
);

-- A visitor who is not signed in names an owner, which must be cheap to look up.
CREATE INDEX pulls_by_owner ON pulls (lower(owner), installation);
