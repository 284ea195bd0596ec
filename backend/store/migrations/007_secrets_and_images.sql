-- +goose Up

-- The record is JSON, and holds nothing secret. Sealed is encrypted.
CREATE TABLE secrets (
    name   TEXT NOT NULL PRIMARY KEY,
    record BLOB NOT NULL,
    sealed BLOB NOT NULL
);

-- The record is JSON. The image's content is in files, by digest.
CREATE TABLE images (
    name   TEXT NOT NULL PRIMARY KEY,
    record BLOB NOT NULL
);
