-- +goose Up
-- Times are Unix nanoseconds, and 0 is never. A path may hold any bytes.

CREATE TABLE sandboxes (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    project    TEXT NOT NULL,
    state      TEXT NOT NULL,
    version    INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    -- What follows first_run, until it has been done.
    after_run  TEXT NOT NULL,
    first_run  TEXT NOT NULL,
    -- The folder that an apply under way has made in the project.
    staging    TEXT NOT NULL,
    config     BLOB NOT NULL
) WITHOUT ROWID;

CREATE TABLE bases (
    sandbox_id TEXT PRIMARY KEY REFERENCES sandboxes (id) ON DELETE CASCADE,
    record     BLOB NOT NULL
);

-- A run's row outlives its sandbox, so that a client can still learn how it ended.
CREATE TABLE runs (
    id           TEXT PRIMARY KEY,
    sandbox_id   TEXT NOT NULL,
    project      TEXT NOT NULL,
    sandbox_by   TEXT NOT NULL,
    started_at   INTEGER NOT NULL,
    ended_at     INTEGER NOT NULL,
    record       BLOB NOT NULL
) WITHOUT ROWID;
CREATE INDEX runs_by_sandbox ON runs (sandbox_id, started_at);

CREATE TABLE events (
    seq        INTEGER PRIMARY KEY,
    project    TEXT NOT NULL,
    sandbox_by TEXT NOT NULL,
    record     BLOB NOT NULL
);

CREATE TABLE tokens (
    id     TEXT PRIMARY KEY,
    hash   BLOB NOT NULL,
    record BLOB NOT NULL
);

CREATE TABLE replies (
    caller      TEXT NOT NULL,
    key         TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    -- 0 until the request has been answered.
    status      INTEGER NOT NULL,
    body        BLOB NOT NULL,
    expires_at  INTEGER NOT NULL,
    PRIMARY KEY (caller, key)
);

CREATE TABLE trusts (
    project TEXT PRIMARY KEY,
    digest  TEXT NOT NULL
);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
