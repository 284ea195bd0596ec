package frozen

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Mount is the source of a mount. It carries what git ignores, too.
func Mount(m draft.Mount) Source {
	l := m.Live
	s := Source{
		dir: m.Dir, project: l.Project, system: l.System, repo: l.Repo, hides: m.Hides, only: m.File, mount: true, repository: m.Repository(),
		omitted: beneath(m.Dir, slices.Concat(l.Private, l.OtherWorktrees())...),
	}
	if s.project == "" {
		s.project = m.Dir
	}
	if s.repository == "." {
		s.omitted = append(s.omitted, beneath(m.Dir, l.Project)...)
	}
	// Projects share a mount that lies apart from them.
	related := ""
	if l.Project == m.Dir || len(beneath(m.Dir, l.Project))+len(beneath(l.Project, m.Dir)) > 0 {
		related = l.Project
	}
	s.rules = digest(append([]string{"mount", m.Dir, m.File, related}, l.Hide...))
	return s
}

// checkMount stops the scan of a mount as soon as it is too large.
func (s *survey) checkMount(bytes int64) error {
	if s.mount && (s.bytes.Add(bytes) > draft.MaxMountBytes || s.entries.Load() > draft.MaxMountPaths) {
		return api.Errorf(api.CodeTooLarge, "cannot mount %.300q: a mount on another machine holds %s and %d paths at most",
			filepath.Join(s.dir, s.only), wire.Size(draft.MaxMountBytes), draft.MaxMountPaths).Hintf("Mount a smaller folder.")
	}
	return nil
}

// Present is a source as it is now, which is read from the host.
type Present struct {
	draft.Stack
	survey *survey
}

// Look lists a source, and sends nothing. The caller closes the result.
func Look(ctx context.Context, source Source) (*Present, error) {
	host, err := openHost(source.dir)
	if err != nil {
		return nil, errUnreadable(source.dir, "", err)
	}
	s, err := scan(ctx, source, host, new(atomic.Int64))
	if err != nil {
		host.close()
		return nil, err
	}
	_ = s.root.walk("", func(_ string, n *node) error {
		if freshFor(n.changed) > tick {
			n.changed = 0
		}
		return nil
	})
	return &Present{stack{root: &s.root}, s}, nil
}

// Close releases the source.
func (p *Present) Close() { p.survey.host.close() }

// Open reads a file, unless it has changed since it was listed. A git config has no credentials.
func (p *Present) Open(_ context.Context, e tree.Entry) (io.ReadCloser, error) {
	if content, replaced := p.survey.replaced[e.Path]; replaced {
		return io.NopCloser(bytes.NewReader(content)), nil
	}
	if wait := freshFor(e.Changed); wait <= tick {
		time.Sleep(wait)
	}
	file, err := p.survey.host.open(e.Path)
	if err != nil {
		return nil, err
	}
	now, err := file.describe("")
	if err != nil || now.kind != tree.File || now.size != e.Size || now.modified != e.Modified || e.Changed != 0 && now.changed != e.Changed {
		file.close()
		return nil, errors.Join(err, errReplaced)
	}
	return &hostReader{file: file}, nil
}

type hostReader struct {
	file   hostFile
	offset int64
}

func (r *hostReader) Read(p []byte) (int, error) {
	n, err := r.file.readAt(p, r.offset)
	if r.offset += int64(n); err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (r *hostReader) Close() error {
	r.file.close()
	return nil
}

// ReadPage implements [draft.Paged].
func (s stack) ReadPage(ctx context.Context, files []tree.Entry) ([][]byte, error) {
	request := wire.Files{Sandbox: s.sandbox}
	for _, e := range files {
		n := s.root.find(e.Path)
		if n == nil {
			return nil, errReplaced
		}
		request.Entries, request.Layers = append(request.Entries, plain(e.Path, n)), append(request.Layers, *n.layer)
	}
	return machine.Call(ctx, s.machine, s.sandbox, wire.ReadFiles, request)
}
