package draft

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// host reads the project as it is now, through real folders only.
type host struct {
	root *os.Root
	// folders holds what lies at each path that was asked for as a parent.
	folders  map[string]tree.Entry
	checkout *gitrepo.Checkout
	// listed holds the names in each folder that [host.lists] has read.
	listed map[string][]string
	// err is the first failure to read.
	err error
}

func openHost(system hostpath.System, project string) (*host, error) {
	root, err := os.OpenRoot(project)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalidProject, "cannot open the project: %v", err).Hintf("Put it back where it was. The draft is kept.")
	}
	return &host{root: root, folders: map[string]tree.Entry{}, checkout: gitrepo.NewCheckout(system, project), listed: map[string][]string{}}, nil
}

func errUnreadable(err error) error {
	return api.Errorf(api.CodeInvalidProject, "cannot read the project: %v", err).Hintf("Make that path readable, and try again.")
}

func (h *host) fail(err error) {
	if err != nil && h.err == nil {
		h.err = errUnreadable(err)
	}
}

// entry has no Kind where nothing is, or where the way leads through a link or a file.
func (h *host) entry(path string) tree.Entry {
	if dir, _ := tree.Split(path); dir != "" && h.folder(dir).Kind != tree.Dir || !h.lists(path) {
		return tree.Entry{}
	}
	e, err := lstat(h.root, path)
	h.fail(err)
	return h.checkout.Entry(e)
}

func (h *host) folder(path string) tree.Entry {
	e, known := h.folders[path]
	if !known {
		e = h.entry(path)
		h.folders[path] = e
	}
	return e
}

func (h *host) names(dir string) []string {
	file, err := h.root.Open(dir)
	if h.fail(err); err != nil {
		return nil
	}
	names, err := file.Readdirnames(-1)
	h.fail(errors.Join(err, file.Close()))
	for i, name := range names {
		names[i] = h.checkout.Name(strings.TrimPrefix(path.Clean("/"+dir), "/"), name)
	}
	slices.Sort(names)
	return names
}

func lstat(root *os.Root, path string) (tree.Entry, error) {
	info, err := root.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return tree.Entry{}, nil
	} else if err != nil {
		return tree.Entry{}, err
	}
	e := tree.FromInfo(path, info)
	if e.Kind == tree.Link {
		e.Target, err = root.Readlink(path)
	}
	return e, err
}

// open opens a file, if it is still the one that was seen.
func (h *host) open(e tree.Entry) (io.ReadCloser, error) {
	file, err := h.root.OpenFile(e.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, errUnreadable(err)
	}
	if info, err := file.Stat(); err != nil || !e.Untouched(tree.FromInfo("", info)) {
		_ = file.Close()
		return nil, api.Errorf(api.CodeConflict, "%q changed on the host while it was being read", e.Path).Hintf("Try again.")
	}
	return file, nil
}

// untouched reports whether the host's file is the very one that was seen earlier.
func untouched(earlier, now tree.Entry) bool {
	return earlier.Changed != 0 && earlier.Untouched(now) && earlier.Modified == now.Modified
}
