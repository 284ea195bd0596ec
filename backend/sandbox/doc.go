// Package sandbox is the life of sandboxes and their runs. It checks a
// caller's rights, holds one lock for each sandbox, and sequences the packages
// beneath it. Every face of the manager calls it and nothing else.
//
// # Files
//
// A file's first word is its topic. Start with service.go, record.go and
// box.go, and follow a sandbox through create.go and runs_start.go.
//
// The frame:
//
//	service       [Service], from Open to Close
//	record        a sandbox's row, which never changes in place
//	box           a sandbox in memory: finding it, its lock, and saving its row
//	admission     where costly work waits for its slot
//	background    work that no caller waits for, and what falls due with time
//	recover       picking up after a crash or a lost link
//	upgrade       stepping aside for a newer manager
//	guest_calls   what a guest may ask
//	errors        adding a field or a meaning to an error
//	paths         the host's paths, and the sandbox's for them
//
// Sandboxes and runs:
//
//	create        from a request to a sandbox
//	lifecycle     start, stop, removal and gc
//	runs          starting, following and ending commands
//	setup         running a profile's setup, and using its result
//	files         reading and writing inside
//	limits, mounts, images, machines, ports
//
// Drafts, and their way to the user's files:
//
//	base          live and frozen bases, and their git repository
//	review        diffs and discards
//	snapshots, fork, sync
//	apply, branch, promote, mirror
//
// Rights and rules:
//
//	tokens, shares, profiles, approvals, grants, secrets
//	commands, network, tools   judging what a sandbox does
//	policy        Rego, and `policy test`
//	masking       what anyone but the owner is shown
//
// For particular callers:
//
//	codingagents  `draftbox agent`
//	lease         sandboxes made through E2B
//	mcpclients    `draftbox mcp install`
//
// Records and figures:
//
//	events, audit, retention, usage, disk, metrics, doctor
//
// The packages in this folder do work that needs no rights and no records.
//
// # Locks
//
// A request wakes its machine and takes its slot before any lock. Then the order
// is the box's lock, that of its mounts, a folder's turn, and that folder's door.
// The service's own lock guards only its maps, and nothing waits while it is held.
package sandbox
