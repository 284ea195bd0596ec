//go:build linux

package snapshot

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// node is one name of a snapshot.
type node struct {
	// Path starts at the sandbox's folder.
	Path    string            `cbor:"1,keyasint"`
	Mode    uint32            `cbor:"2,keyasint"`
	UID     uint32            `cbor:"3,keyasint,omitempty"`
	GID     uint32            `cbor:"4,keyasint,omitempty"`
	Size    int64             `cbor:"5,keyasint,omitempty"`
	Seconds int64             `cbor:"6,keyasint,omitempty"`
	Nanos   int64             `cbor:"7,keyasint,omitempty"`
	Changed int64             `cbor:"8,keyasint,omitempty"`
	Inode   uint64            `cbor:"9,keyasint,omitempty"`
	Target  string            `cbor:"10,keyasint,omitempty"`
	Attrs   map[string]string `cbor:"11,keyasint,omitempty"`
	// First is the earlier name of a hard link.
	First string `cbor:"12,keyasint,omitempty"`

	// Pack holds a file's Data, one span after the other, from Offset on.
	Pack   packID `cbor:"13,keyasint,omitempty"`
	Offset int64  `cbor:"14,keyasint,omitempty"`
	// Data is the parts of a file that are not holes.
	Data []span `cbor:"15,keyasint,omitempty"`
	// Skipped marks a file whose content a review left out.
	Skipped bool `cbor:"16,keyasint,omitempty"`
	// Unsure marks a file that could change while its times stay.
	Unsure bool `cbor:"17,keyasint,omitempty"`
}

func newNode(path string, st unix.Stat_t) node {
	if st.Mode&unix.S_IFMT == unix.S_IFCHR {
		// No sandbox can make a device. Whiteouts are links to one inode, which says nothing of them.
		return node{Path: path, Mode: unix.S_IFCHR}
	}
	n := node{Path: path, Mode: st.Mode, UID: st.Uid, GID: st.Gid, Seconds: st.Mtim.Sec, Nanos: st.Mtim.Nsec, Changed: st.Ctim.Nano(), Inode: st.Ino}
	if n.is(unix.S_IFREG) {
		n.Size = st.Size
	}
	return n
}

func (n *node) is(kind uint32) bool { return n.Mode&unix.S_IFMT == kind }

func (n *node) modified() unix.Timespec { return unix.Timespec{Sec: n.Seconds, Nsec: n.Nanos} }

// untouched reports whether nothing was done to a file since the look that gave n.
func (n *node) untouched(now *node) bool { return !n.Unsure && n.sameStat(now) }

func (n *node) sameStat(o *node) bool {
	return n.Inode == o.Inode && n.Changed == o.Changed && n.Size == o.Size && n.Mode == o.Mode && n.modified() == o.modified()
}

func (n *node) sameContent(o *node) bool {
	return n.Size == o.Size && n.Pack == o.Pack && n.Offset == o.Offset && n.Skipped == o.Skipped && slices.Equal(n.Data, o.Data)
}

// sameLook leaves out a file's content, a folder's times and the overlay's own notes.
func (n *node) sameLook(o *node) bool {
	return n.Mode == o.Mode && n.UID == o.UID && n.GID == o.GID && n.Size == o.Size && n.Target == o.Target &&
		(n.is(unix.S_IFDIR) || n.modified() == o.modified()) && shows(n.Attrs, o.Attrs) && shows(o.Attrs, n.Attrs)
}

func shows(some, all map[string]string) bool {
	for name, value := range some {
		if other, ok := all[name]; (!ok || other != value) && (name == layer.OpaqueAttr || !strings.HasPrefix(name, "user.overlay.")) {
			return false
		}
	}
	return true
}

func (n *node) share(o *node) { n.Pack, n.Offset, n.Data = o.Pack, o.Offset, o.Data }

// stored is the part of its pack that a file takes.
func (n *node) stored() span {
	s := span{From: n.Offset, To: n.Offset}
	for _, data := range n.Data {
		s.To += data.To - data.From
	}
	return s
}

// inFolder spells a name for the calls that take no descriptor of its folder.
func inFolder(dir *os.File, name string) string {
	return "/proc/self/fd/" + strconv.Itoa(layer.FD(dir)) + "/" + name
}

// inspect reads what a stat does not tell.
func (n *node) inspect(dir *os.File, name string) (err error) {
	switch {
	case n.is(unix.S_IFLNK):
		var target [unix.PathMax]byte
		size, err := unix.Readlinkat(layer.FD(dir), name, target[:])
		n.Target = string(target[:max(size, 0)])
		return err
	case n.is(unix.S_IFDIR), n.is(unix.S_IFREG):
		n.Attrs, err = readAttrs(inFolder(dir, name))
	}
	return err
}

// maxAttr is the kernel's limit for a value, and for a list of names.
const maxAttr = 64 << 10

// readAttrs returns the extended attributes that a sandbox or its overlay can set.
func readAttrs(path string) (map[string]string, error) {
	size, err := unix.Llistxattr(path, nil)
	if size == 0 || errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	}
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	if size, err = unix.Llistxattr(path, buf[:maxAttr]); err != nil {
		return nil, err
	}
	attrs := map[string]string{}
	for name := range strings.SplitSeq(string(buf[:size]), "\x00") {
		// The uuid tells one overlay from another, so a fork gets its own.
		if name == "user.overlay.uuid" || !strings.HasPrefix(name, "user.") && !strings.HasPrefix(name, "system.posix_acl_") {
			continue
		}
		if size, err := unix.Lgetxattr(path, name, buf[:maxAttr]); err == nil {
			attrs[name] = string(buf[:size])
		} else if !errors.Is(err, unix.ENODATA) {
			return nil, err
		}
	}
	return attrs, nil
}

// dress gives a name that has the attributes had, and that no sandbox can
// swap meanwhile, the owner, attributes, mode and mtime of n.
func (n *node) dress(dir *os.File, name string, had map[string]string) error {
	if n.is(unix.S_IFCHR) {
		return nil
	}
	fd := layer.FD(dir)
	var errs []error
	if int(n.UID) != os.Geteuid() || int(n.GID) != os.Getegid() {
		errs = append(errs, unix.Fchownat(fd, name, int(n.UID), int(n.GID), unix.AT_SYMLINK_NOFOLLOW))
	}
	if !maps.Equal(had, n.Attrs) {
		for attr := range had {
			errs = append(errs, unix.Lremovexattr(inFolder(dir, name), attr))
		}
		for attr, value := range n.Attrs {
			errs = append(errs, unix.Lsetxattr(inFolder(dir, name), attr, []byte(value), 0))
		}
	}
	if !n.is(unix.S_IFLNK) {
		errs = append(errs, unix.Fchmodat(fd, name, n.Mode&^unix.S_IFMT, 0))
	}
	times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, n.modified()}
	return errors.Join(append(errs, unix.UtimesNanoAt(fd, name, times, unix.AT_SYMLINK_NOFOLLOW))...)
}

func lstat(dir *os.File, name string) (st unix.Stat_t, err error) {
	return st, unix.Fstatat(layer.FD(dir), name, &st, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
}

func openDir(dir *os.File, path string) (*os.File, error) {
	return layer.Open(layer.FD(dir), path, unix.O_RDONLY|unix.O_DIRECTORY)
}

// openFile does not wait for a FIFO that has taken a file's place.
func openFile(dir *os.File, name string) (*os.File, error) {
	return layer.Open(layer.FD(dir), name, unix.O_RDONLY|unix.O_NONBLOCK)
}

// openPath opens a node's path, or "" for root itself. The whole may be too long for one call.
func openPath(root *os.File, path string) (*os.File, error) {
	part, rest, deep := strings.Cut(path, "/")
	dir, err := openDir(root, "./"+part)
	if err != nil || !deep {
		return dir, err
	}
	defer dir.Close()
	return openFile(dir, rest)
}

// tick returns the time that the kernel would stamp on a file now, at the earliest.
func tick() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now)
	return now.Nano()
}

// recent reports whether a write after the tick could leave a ctime as it is.
func recent(changed, tick int64) bool {
	const second = 1e9
	// Some file systems keep whole seconds.
	return changed >= tick || changed%second == 0 && changed+second > tick
}

// entry describes a node as a scan of the draft does. It has no Kind for one that is no part of that.
func (n *node) entry() tree.Entry {
	part, path, beneath := strings.Cut(n.Path, "/")
	if !beneath || part == layer.Home {
		return tree.Entry{}
	} else if part == gitPart {
		path = ".git/" + path
	}
	e := layer.Describe(path, unix.Stat_t{Mode: n.Mode, Size: n.Size, Ino: n.Inode, Mtim: n.modified(), Ctim: unix.NsecToTimespec(n.Changed)})
	e.Target, e.Opaque = n.Target, e.Kind == tree.Dir && n.Attrs[layer.OpaqueAttr] == "y"
	return e
}
