-- name: InsertSandbox :exec
INSERT INTO sandboxes (id, name, project, state, version, created_by, created_at, expires_at, after_run, first_run, staging, config)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: UpdateSandbox :exec
UPDATE sandboxes SET state = ?, version = ?, after_run = ?, first_run = ?, staging = ?, config = ? WHERE id = ?;

-- name: DeleteSandbox :exec
DELETE FROM sandboxes WHERE id = ?;

-- name: ListSandboxes :many
SELECT * FROM sandboxes;

-- name: PutBase :exec
INSERT INTO bases (sandbox_id, record) SELECT id, ? FROM sandboxes WHERE id = ?
ON CONFLICT DO UPDATE SET record = excluded.record;

-- name: GetBase :one
SELECT record FROM bases WHERE sandbox_id = ?;

-- name: HasBase :one
SELECT count(*) FROM bases WHERE sandbox_id = ?;

-- name: InsertRun :exec
INSERT INTO runs (id, sandbox_id, project, sandbox_by, started_at, ended_at, record) VALUES (?, ?, ?, ?, ?, 0, ?);

-- name: UpdateRun :exec
UPDATE runs SET ended_at = ?, record = ? WHERE id = ?;

-- name: GetRun :one
SELECT * FROM runs WHERE id = ?;

-- name: ListRuns :many
SELECT record FROM runs WHERE sandbox_id = ? ORDER BY started_at DESC LIMIT ?;

-- name: ListRunsBefore :many
SELECT record FROM runs WHERE sandbox_id = ? AND started_at < ? ORDER BY started_at DESC LIMIT ?;

-- name: ListProjectsOfRuns :many
SELECT project, CAST(max(started_at) AS INTEGER) AS used_at FROM runs GROUP BY project;

-- name: ListLiveRuns :many
SELECT * FROM runs WHERE ended_at = 0;

-- name: InsertEvent :exec
INSERT INTO events (project, sandbox_by, sandbox_id, record) VALUES (?, ?, ?, ?);

-- name: ListEventsAbout :many
SELECT seq, record FROM events WHERE sandbox_id = ? AND seq < ? ORDER BY seq DESC LIMIT ?;

-- name: ListEvents :many
SELECT * FROM events WHERE seq > ? ORDER BY seq LIMIT ?;

-- name: LastEvent :one
SELECT CAST(coalesce(max(seq), 0) AS INTEGER) FROM events;

-- name: PruneEvents :exec
DELETE FROM events WHERE seq <= ?;

-- name: InsertToken :exec
INSERT INTO tokens (id, hash, record) VALUES (?, ?, ?);

-- name: DeleteToken :exec
DELETE FROM tokens WHERE id = ?;

-- name: ListTokens :many
SELECT * FROM tokens;

-- name: PutReply :exec
INSERT OR REPLACE INTO replies (caller, key, fingerprint, status, body, expires_at) VALUES (?, ?, ?, ?, ?, ?);

-- name: GetReply :one
SELECT * FROM replies WHERE caller = ? AND key = ? AND expires_at > ?;

-- name: DeleteReply :exec
DELETE FROM replies WHERE caller = ? AND key = ?;

-- name: PruneReplies :exec
DELETE FROM replies WHERE expires_at <= ?;

-- name: PutTrust :exec
INSERT OR REPLACE INTO trusts (project, digest) VALUES (?, ?);

-- name: GetTrust :one
SELECT digest FROM trusts WHERE project = ?;

-- name: DeleteTrust :exec
DELETE FROM trusts WHERE project = ?;

-- name: PutSetting :exec
INSERT OR REPLACE INTO settings (name, value) VALUES (?, ?);

-- name: DeleteSetting :exec
DELETE FROM settings WHERE name = ?;

-- name: GetSetting :one
SELECT value FROM settings WHERE name = ?;

-- name: InsertApply :exec
INSERT INTO applies (sandbox_id, record) VALUES (?, ?);

-- name: ListApplies :many
SELECT seq, record FROM applies WHERE sandbox_id = ? ORDER BY seq DESC;

-- name: CountApplies :one
SELECT count(*) FROM applies WHERE sandbox_id = ?;

-- name: DeleteApply :exec
DELETE FROM applies WHERE seq = ?;

-- name: PutJournal :exec
INSERT OR REPLACE INTO journals (staging, sandbox_id, project, journal) VALUES (?, ?, ?, ?);

-- name: ListJournals :many
SELECT * FROM journals;

-- name: DeleteJournal :exec
DELETE FROM journals WHERE staging = ?;

-- name: InsertSnapshot :exec
INSERT INTO snapshots (sandbox_id, id, name, created_at, draft_top, git_top, base, record) VALUES (?, ?, ?, ?, ?, ?, ?, ?);

-- name: UpdateSnapshot :exec
UPDATE snapshots SET record = ? WHERE sandbox_id = ? AND id = ?;

-- name: ListSnapshots :many
SELECT id, name, created_at, draft_top, git_top, record FROM snapshots WHERE sandbox_id = ? ORDER BY created_at DESC;

-- name: GetSnapshotBase :one
SELECT base FROM snapshots WHERE sandbox_id = ? AND id = ?;

-- name: DeleteSnapshot :exec
DELETE FROM snapshots WHERE sandbox_id = ? AND id = ?;

-- name: ListBasesOf :many
SELECT record FROM bases WHERE bases.sandbox_id = ?1 UNION SELECT base FROM snapshots WHERE snapshots.sandbox_id = ?1;

-- name: InsertLayer :exec
INSERT INTO layers (id, source, parent, family, created_at, used_at, bytes, manifest, machine) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: ListLayers :many
SELECT id, source, parent, family, created_at, used_at, bytes, machine FROM layers;

-- name: GetManifest :one
SELECT manifest FROM layers WHERE id = ?;

-- name: TouchLayer :exec
UPDATE layers SET used_at = ? WHERE id = ?;

-- name: DeleteLayer :exec
DELETE FROM layers WHERE id = ?;

-- name: ListSnapshotTops :many
SELECT DISTINCT draft_top, git_top FROM snapshots;

-- name: PutApproval :exec
INSERT OR REPLACE INTO approvals (id, state, created_at, record) VALUES (?, ?, ?, ?);

-- name: ListApprovals :many
SELECT record FROM approvals ORDER BY created_at;

-- name: DeleteApproval :exec
DELETE FROM approvals WHERE id = ?;

-- name: InsertGrant :exec
INSERT INTO grants (id, sandbox_id, record) VALUES (?, ?, ?);

-- name: ListGrants :many
SELECT record FROM grants ORDER BY rowid;

-- name: DeleteGrant :exec
DELETE FROM grants WHERE id = ?;

-- name: InsertAudit :exec
-- Only another program can have put a row in the way, and that must not stop every run.
INSERT OR REPLACE INTO audit (seq, record, hash) VALUES (?, ?, ?);

-- name: ListAudit :many
SELECT seq, record, hash FROM audit WHERE seq > ? ORDER BY seq LIMIT ?;

-- name: ListAuditBack :many
SELECT seq, record, hash FROM audit WHERE seq <= ? ORDER BY seq DESC LIMIT ?;

-- name: PutForward :exec
INSERT OR REPLACE INTO forwards (host_port, sandbox_id, port) VALUES (?, ?, ?);

-- name: ListForwards :many
SELECT host_port, sandbox_id, port FROM forwards;

-- name: DeleteForward :exec
DELETE FROM forwards WHERE sandbox_id = ? AND port = ?;

-- name: PutMountBase :exec
INSERT INTO mount_bases (sandbox_id, name, top, record) VALUES (?, ?, ?, ?)
ON CONFLICT (sandbox_id, name) DO UPDATE SET record = excluded.record;

-- name: ListMountBases :many
SELECT record FROM mount_bases WHERE sandbox_id = ? ORDER BY rowid;

-- name: ListMountTops :many
SELECT top FROM mount_bases;

-- name: DeleteMountBase :exec
DELETE FROM mount_bases WHERE sandbox_id = ? AND name = ?;

-- name: PutSecret :exec
INSERT OR REPLACE INTO secrets (name, record, sealed) VALUES (?, ?, ?);

-- name: ListSecrets :many
SELECT * FROM secrets ORDER BY name;

-- name: DeleteSecret :exec
DELETE FROM secrets WHERE name = ?;

-- name: PutImage :exec
INSERT OR REPLACE INTO images (name, record) VALUES (?, ?);

-- name: ListImages :many
SELECT * FROM images ORDER BY name;

-- name: DeleteImage :exec
DELETE FROM images WHERE name = ?;
