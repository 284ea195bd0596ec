package draft

import (
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// The most that one mount takes to a machine, or that one write-back brings.
const (
	MaxMountBytes = 8 << 30
	MaxMountPaths = 500_000
)

// Mount is a folder or a file of the host, for a machine that lacks the host's files.
type Mount struct {
	// Dir is the folder. File names the one file of it that is mounted, or is "".
	Dir, File string
	// Live is the sandbox's project, whose rules say what is hidden.
	Live Live

	inProject, elsewhere hider
}

// Mount looks at a source as it is now. Since a sandbox's writes can put a link
// in its way, each use needs a new look.
func (l Live) Mount(source string) (Mount, error) {
	refuse := func(why string) *api.Error {
		return api.Errorf(api.CodeInvalidMount, "cannot mount %.300q: %s", source, why)
	}
	m := Mount{Dir: source, Live: l, inProject: l.hider()}
	resolved, _ := hostpath.Real(source)
	info, err := os.Lstat(source)
	switch {
	case err != nil || resolved != source:
		return m, refuse("it is gone, or a link is in its way").Hintf("It must still exist, and no part of its path may have become a link.")
	case info.Mode().IsRegular():
		m.Dir, m.File = filepath.Dir(source), filepath.Base(source)
	case !info.IsDir():
		return m, refuse("it is a socket, FIFO or device").Hintf("Mount only files and folders.")
	}
	rest, inProject := relative(l.Project, source)
	if _, inRepo := relative(l.Repo.CommonDir, source); gitrepo.IsGitPath(filepath.ToSlash(filepath.Dir(source))) || inRepo && !inProject && source != l.Project {
		return m, refuse("a part of a repository cannot be cleared of credentials").Hintf("Mount the whole repository.")
	}
	if inProject && !gitrepo.IsGitPath(rest) && l.Shielded()(rest, info.IsDir()) {
		return m, refuse("it is hidden, and hidden files never leave this computer").Hintf("If the sandbox is to have it, mount a copy under another name.")
	}
	m.elsewhere = Live{Project: m.Dir, Hide: l.Hide, Private: l.Private, System: l.System}.hider()
	return m, nil
}

// Hides judges a path of the mount: by the project's rules within the project,
// and elsewhere by the same ones from the mount down. It is safe for concurrent use.
func (m Mount) Hides(path string, isDir bool) bool {
	if m.File != "" {
		return path != m.File || isDir
	}
	if rest, ok := relative(m.Live.Project, filepath.Join(m.Dir, path)); ok {
		return m.inProject.hides(rest, isDir)
	}
	return m.elsewhere.hides(path, isDir)
}

// Repository is where the mount holds a repository whose name may not be .git. It is "." for all of it, or "".
func (m Mount) Repository() string {
	if m.Dir == m.Live.Repo.CommonDir || gitrepo.IsGitPath(filepath.Base(m.Dir)) {
		return "."
	}
	if rest, ok := relative(m.Dir, m.Live.Repo.CommonDir); ok {
		return rest
	}
	return ""
}

// live is the mount as a project in which git ignores nothing.
func (m Mount) live() Live { return Live{Project: m.Dir, System: m.Live.System, mount: &m} }

func (m Mount) rules() rules {
	repository := m.Repository()
	hides := func(path string, isDir bool) bool {
		_, name := tree.Split(path)
		return repository == "." || strings.HasPrefix(name, StagingPrefix) || m.Hides(path, isDir)
	}
	return rules{hider: hider{instead: hides}, ignore: gitrepo.IgnoreNothing(), repository: repository}
}

// Barred returns the test by which the writer of the folder checks each path once more.
func (m Mount) Barred() func(path string, isDir bool) bool { return m.live().Barred() }

// Protected lists the repositories that a base of the mount holds.
func (m Mount) Protected(base *MountBase, stack Stack) (paths []string, _ error) {
	isGit, o := m.rules().isGit, base.origin(stack)
	var visit func(dir string)
	visit = func(dir string) {
		for _, name := range o.names(dir) {
			if e := o.entry(tree.Join(dir, name)); (e.Kind == tree.Dir || e.Kind == tree.File) && isGit(e.Path) {
				paths = append(paths, e.Path)
			} else if e.Kind == tree.Dir {
				visit(e.Path)
			}
		}
	}
	if visit(""); len(paths) > maxRepositories {
		return nil, api.Errorf(api.CodeTooLarge, "the rw mount of %s holds over %d repositories", m.Dir, maxRepositories).Hintf("Mount a smaller folder.")
	}
	return paths, nil
}

const mountBaseFormat = 1

// MountBase is what the host and a sandbox last agreed that a mount holds.
type MountBase struct {
	Format int
	// Name is that of the sandbox's writes on the machine.
	Name string
	// Host, Guest, File and Writable say which mount it is.
	Host, Guest, File string
	Writable          bool
	// Top is the layer that the writes lie on.
	Top string
	// Overrides holds what has gone either way since. No blob has a file's content.
	Overrides map[string]Version `cbor:",omitempty"`
	// CutOff says that the machine went down with writes unsynced, or that the host's
	// changes arrived only in part. Doubted holds the writes that were found then.
	CutOff  bool                  `cbor:",omitempty"`
	Doubted map[string]tree.Entry `cbor:",omitempty"`
}

// Marshal encodes b for the database.
func (b *MountBase) Marshal() ([]byte, error) {
	b.Format = mountBaseFormat
	return wire.Marshal(b)
}

// UnmarshalMountBase undoes [MountBase.Marshal].
func UnmarshalMountBase(data []byte) (*MountBase, error) {
	b := new(MountBase)
	if err := wire.Unmarshal(data, b); err != nil {
		return nil, err
	}
	if err := CheckFormat("a mount's base", b.Format, mountBaseFormat); err != nil {
		return nil, err
	}
	return b, nil
}

// Clone returns a base whose changes leave b as it is.
func (b *MountBase) Clone() *MountBase {
	next := *b
	next.Overrides = maps.Clone(b.Overrides)
	return &next
}

func (b *MountBase) origin(stack Stack) *origin {
	return newOrigin(stack, &Base{Overrides: b.Overrides})
}

// set notes a version of a path, unless the layers say the same.
func (b *MountBase) set(stack Stack, path string, v Version) {
	if b.Overrides == nil {
		b.Overrides = map[string]Version{}
	}
	v.Entry.Opaque = false
	if b.Overrides[path] = v; v.Hash == nil && v.Entry == stack.Lookup(path) {
		delete(b.Overrides, path)
	}
}
