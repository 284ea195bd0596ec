-- +goose Up

-- The base of each mount that was sent to a machine. Its layers are those of top.
CREATE TABLE mount_bases (
    sandbox_id TEXT NOT NULL REFERENCES sandboxes (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    top        TEXT NOT NULL,
    record     BLOB NOT NULL,
    UNIQUE (sandbox_id, name)
);
