//go:build linux

package hostimage

import (
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	maxPath     = 4096
	maxLinks    = 40        // in one path, as in the kernel
	maxSettings = 256 << 10 // bytes in a settings file; a larger one is ignored
)

// disk reads the machine's files for the length of one call. It follows links
// itself, to stop at the project and to look at each path only once.
type disk struct {
	root   string   // stands for "/"; empty except in tests
	etc    string   // stands for "/etc", if set
	fences []string // folders that no path may lead into
	nodes  map[string]node
}

// node is what lstat and readlink say. Its mode is 0 if the path is absent.
type node struct {
	mode   uint32
	target string
}

func (n node) isDir() bool  { return n.mode&unix.S_IFMT == unix.S_IFDIR }
func (n node) isFile() bool { return n.mode&unix.S_IFMT == unix.S_IFREG }
func (n node) isLink() bool { return n.target != "" }

func newDisk(root string) *disk { return &disk{root: root, nodes: make(map[string]node, 128)} }

// fence makes a folder look absent, under both its given and its real name.
func (d *disk) fence(dir string) { d.fences = []string{dir, d.resolve(dir)} }

// locate returns the name to give to the kernel for p.
func (d *disk) locate(p string) string {
	if d.etc != "" && within(p, "/etc") {
		return d.etc + p[len("/etc"):]
	}
	return d.root + p
}

// lstat describes p, whose folder must be a real path.
func (d *disk) lstat(p string) node {
	if withinAny(p, d.fences) {
		return node{}
	}
	n, ok := d.nodes[p]
	if ok {
		return n
	}
	var st unix.Stat_t
	if unix.Lstat(d.locate(p), &st) == nil {
		n.mode = st.Mode
	}
	if n.mode&unix.S_IFMT == unix.S_IFLNK {
		var buf [maxPath]byte
		size, err := unix.Readlink(d.locate(p), buf[:])
		if err != nil {
			return node{}
		}
		n.target = string(buf[:size])
	}
	d.nodes[p] = n
	return n
}

// resolve returns the real path of p, or "" if it is absent or fenced.
func (d *disk) resolve(p string) string { return d.follow(p, nil) }

// follow is resolve, and also tells onLink of each link on the way.
func (d *disk) follow(p string, onLink func(string)) string {
	if p == "" {
		return ""
	}
	// p[:end] is always a real path. Slicing keeps the usual case free of copies.
	for end, links := 0, 0; end < len(p); {
		dir := p[:end]
		name, _, _ := strings.Cut(p[end+1:], "/")
		end += 1 + len(name)
		switch name {
		case "", ".":
			p, end = dir+p[end:], len(dir)
			continue
		case "..":
			dir = dir[:max(0, strings.LastIndexByte(dir, '/'))]
			p, end = dir+p[end:], len(dir)
			continue
		}
		n := d.lstat(p[:end])
		if !n.isLink() {
			if n.mode == 0 || end < len(p) && !n.isDir() {
				return ""
			}
			continue
		}
		if links++; links > maxLinks {
			return ""
		}
		if onLink != nil {
			onLink(p[:end])
		}
		if path.IsAbs(n.target) {
			p, end = n.target+p[end:], 0
		} else {
			p, end = dir+"/"+n.target+p[end:], len(dir)
		}
	}
	if p == "" {
		return "/"
	}
	return p
}

// folder returns the real path of p if it is a folder, or else "".
func (d *disk) folder(p string) string {
	if p = d.resolve(p); p != "" && d.lstat(p).isDir() {
		return p
	}
	return ""
}

// file returns the real path of p if it is a regular file, or else "".
func (d *disk) file(p string) string {
	if p = d.resolve(p); p != "" && d.lstat(p).isFile() {
		return p
	}
	return ""
}

// has reports whether dir holds all the markers.
func (d *disk) has(dir string, markers ...string) bool {
	return !slices.ContainsFunc(markers, func(m string) bool { return d.resolve(join(dir, m)) == "" })
}

// list returns the sorted names in a folder, or none if it cannot be read.
func (d *disk) list(dir string) []string {
	if dir = d.folder(dir); dir == "" {
		return nil
	}
	fd, err := unix.Open(d.locate(dir), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = unix.Close(fd) }()
	var names []string
	var buf [4096]byte
	for {
		n, err := unix.Getdents(fd, buf[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			slices.Sort(names)
			return names
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}

// read returns a regular file of at most limit bytes. It avoids package os,
// which spends several more system calls on each file.
func (d *disk) read(p string, limit int64) ([]byte, bool) {
	if p = d.file(p); p == "" {
		return nil, false
	}
	fd, err := unix.Open(d.locate(p), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, false
	}
	defer func() { _ = unix.Close(fd) }()
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Size > limit {
		return nil, false
	}
	data := make([]byte, st.Size)
	for done := 0; done < len(data); {
		n, err := unix.Read(fd, data[done:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n <= 0 {
			return nil, false
		}
		done += n
	}
	return data, true
}

// text returns a settings file without its byte order mark, or "".
func (d *disk) text(p string) string {
	data, _ := d.read(p, maxSettings)
	return strings.TrimPrefix(string(data), "\ufeff")
}
