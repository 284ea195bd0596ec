-- +goose Up
-- Null for the events of runs, so that a command pays for no index.
ALTER TABLE events ADD COLUMN sandbox_id TEXT;

UPDATE events SET sandbox_id = json_extract(CAST(record AS TEXT), '$.sandbox_id')
WHERE json_extract(CAST(record AS TEXT), '$.run') IS NULL;

CREATE INDEX events_by_sandbox ON events (sandbox_id) WHERE sandbox_id IS NOT NULL;
