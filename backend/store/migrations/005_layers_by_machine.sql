-- +goose Up

-- A layer lies on one machine, and there was only the local one.
ALTER TABLE layers ADD COLUMN machine TEXT NOT NULL DEFAULT 'local';
