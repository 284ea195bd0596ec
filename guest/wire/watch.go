package wire

// WatchPath replies once it watches a folder, and then sends lists of [PathChange] until the caller hangs up.
const WatchPath Op[Place, PathInfo] = "path.watch"

// The kinds of a [PathChange]. A rename tells of the old name, and the new one is created.
const (
	PathCreated = "create"
	PathWritten = "write"
	PathRemoved = "remove"
	PathRenamed = "rename"
	PathChmod   = "chmod"
)

// PathChange is what happened to a path, which is relative to the watched folder.
type PathChange struct{ Path, Kind string }
