-- +goose Up

-- A layer of a frozen base. Its manifest lists what it adds to its parent's.
CREATE TABLE layers (
    id         TEXT PRIMARY KEY,
    source     TEXT NOT NULL,
    parent     TEXT NOT NULL,
    -- The first layer of those that share their files.
    family     TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    used_at    INTEGER NOT NULL,
    bytes      INTEGER NOT NULL,
    manifest   BLOB NOT NULL
);

-- The guest holds the files. A fork's first snapshot has its origin's id.
CREATE TABLE snapshots (
    sandbox_id TEXT NOT NULL REFERENCES sandboxes (id) ON DELETE CASCADE,
    id         TEXT NOT NULL,
    name       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    -- The top layers, and the row of bases, at that moment.
    draft_top  TEXT NOT NULL,
    git_top    TEXT NOT NULL,
    base       BLOB NOT NULL,
    record     BLOB NOT NULL,
    PRIMARY KEY (sandbox_id, id),
    UNIQUE (sandbox_id, name)
);

-- What undo needs of each apply.
CREATE TABLE applies (
    seq        INTEGER PRIMARY KEY,
    sandbox_id TEXT NOT NULL REFERENCES sandboxes (id) ON DELETE CASCADE,
    record     BLOB NOT NULL
);
CREATE INDEX applies_by_sandbox ON applies (sandbox_id, seq);

-- A write to a project that is under way, and is rolled back if it is found here.
CREATE TABLE journals (
    staging    TEXT PRIMARY KEY,
    sandbox_id TEXT NOT NULL,
    project    TEXT NOT NULL,
    journal    BLOB NOT NULL
);
