-- +goose Up

-- An approval outlives its sandbox, so that it can still be granted for the project.
CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    state      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    record     BLOB NOT NULL
) WITHOUT ROWID;

-- A grant has a sandbox, or a project, or neither and holds always.
CREATE TABLE grants (
    id         TEXT PRIMARY KEY,
    sandbox_id TEXT REFERENCES sandboxes (id) ON DELETE CASCADE,
    record     BLOB NOT NULL
);

CREATE TABLE forwards (
    host_port  INTEGER PRIMARY KEY,
    sandbox_id TEXT NOT NULL REFERENCES sandboxes (id) ON DELETE CASCADE,
    port       INTEGER NOT NULL,
    UNIQUE (sandbox_id, port)
);

-- Each hash is that of its record, which holds the hash before it.
CREATE TABLE audit (
    seq    INTEGER PRIMARY KEY,
    record BLOB NOT NULL,
    hash   BLOB NOT NULL
);
