// Package promote plans the copying of artifacts out of a sandbox. It only reads the host.
package promote

import (
	"context"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/project"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// The limits of one promotion.
const (
	maxPaths  = 50_000
	maxBytes  = 16 << 30
	maxDepth  = 128
	maxListed = 100
)

// Source is a sandbox's files. Nothing it returns is trusted.
type Source interface {
	// Stat describes a path, and what a folder holds.
	Stat(ctx context.Context, path string) (wire.PathInfo, error)
	// Open reads a file, and fails if that is not as it was seen.
	Open(ctx context.Context, path string, seen wire.PathInfo) (io.ReadCloser, error)
}

// Job is one promotion.
type Job struct {
	Source Source
	To     Destination
	Force  bool
	// Barred judges a path beneath To.Root.
	Barred func(path string, isDir bool) bool
}

type origin struct {
	path string
	info wire.PathInfo
}

type planner struct {
	Job
	steps []project.Step
	// origins holds where each path comes from.
	origins map[string]origin
	seen    int
	result  api.PromoteResult
}

// Plan returns what to write at To.Root, and the result if that succeeds.
func (j Job) Plan(ctx context.Context, artifacts []api.Text) (project.Plan, api.PromoteResult, error) {
	p := &planner{Job: j, origins: map[string]origin{}}
	p.result = api.PromoteResult{To: api.Text(j.To.Path()), Files: []api.Text{}, Held: []api.Held{}}
	if j.To.Rest != "" {
		for _, dir := range append(slices.Collect(tree.Parents(j.To.Rest)), j.To.Rest) {
			p.steps = append(p.steps, project.Step{Path: dir, After: tree.Entry{Path: dir, Kind: tree.Dir, Perm: 0o755}})
		}
	}
	if err := p.addArtifacts(ctx, artifacts); err != nil {
		return project.Plan{}, api.PromoteResult{}, err
	}
	slices.SortFunc(p.steps, func(a, b project.Step) int { return strings.Compare(a.Path, b.Path) })
	slices.Sort(p.result.Files)
	open := func(ctx context.Context, e tree.Entry) (io.ReadCloser, error) {
		return j.Source.Open(ctx, p.origins[e.Path].path, p.origins[e.Path].info)
	}
	return project.Plan{Steps: p.steps, Open: open, Barred: j.Barred}, p.result, nil
}

// addArtifacts judges them together, since they share a folder.
func (p *planner) addArtifacts(ctx context.Context, artifacts []api.Text) error {
	var items []origin
	for _, artifact := range artifacts {
		from := string(artifact)
		name := path.Base(from)
		if from == "" || name == ".." || name == "/" || len(from) > tree.MaxPath || strings.ContainsRune(from, 0) {
			return api.Errorf(api.CodeInvalidRequest, "%.300q names no artifact", from).Hintf("Name a file or a folder, as in `--artifact dist`.")
		}
		info, err := p.Source.Stat(ctx, from)
		if err != nil {
			return err
		}
		if name == "." {
			contents, err := p.contents(from, info)
			if err != nil {
				return err
			}
			items = append(items, contents...)
			continue
		}
		if why := p.objection(tree.Join(p.To.Rest, name), info, 0); why != "" {
			return api.Errorf(api.CodeForbidden, "%.300q cannot be promoted, since %s", from, why).Hintf("Leave it out, or pack it with tar in the sandbox.")
		}
		info.Name, info.Entries = name, nil
		items = append(items, origin{from, info})
	}
	return p.addAll(ctx, items, p.To.Rest, p.To.Rest == "", 0)
}

// add plans one path that lies depth folders beneath the destination. Only if
// its folder exists can something be there.
func (p *planner) add(ctx context.Context, from origin, to string, folderExists bool, depth int) error {
	if other, taken := p.origins[to]; taken {
		return api.Errorf(api.CodeConflict, "nothing was promoted: %.300q and %.300q would both become %q", other.path, from.path, p.To.Host(to)).
			Hintf("Promote them to different folders.")
	}
	step := project.Step{Path: to, After: entryOf(to, from.info)}
	if err := step.After.Check(); err != nil {
		return api.Errorf(api.CodeInvalidRequest, "nothing was promoted: %v", err).Hintf("Rename it, or pack it with tar in the sandbox.")
	}
	if step.After.Size > maxBytes-p.result.Bytes {
		return errTooLarge("the artifacts hold over %d GiB", maxBytes>>30)
	}
	p.origins[to] = from
	if folderExists {
		var err error
		if step.Before, err = p.inTheWay(step); err != nil {
			return err
		}
	}
	merges := step.Before.Kind == tree.Dir
	if !merges {
		p.steps = append(p.steps, step)
	}
	if step.After.Kind != tree.Dir {
		p.result.Files = append(p.result.Files, api.Text(strings.TrimPrefix(to[len(p.To.Rest):], "/")))
		p.result.Bytes += step.After.Size
		return nil
	}
	if depth >= maxDepth {
		return errTooLarge("%.300q is over %d folders deep", from.path, maxDepth)
	}
	info, err := p.Source.Stat(ctx, from.path)
	if err != nil {
		return err
	}
	items, err := p.contents(from.path, info)
	if err != nil {
		return err
	}
	return p.addAll(ctx, items, to, merges, depth+1)
}

func (p *planner) contents(from string, folder wire.PathInfo) (items []origin, _ error) {
	switch p.seen += len(folder.Entries); {
	case folder.Kind != wire.PathFolder:
		return nil, ErrChanged(from)
	case folder.Truncated:
		return nil, errTooLarge("%.300q holds over %d entries", from, wire.MaxListed)
	case p.seen > maxPaths:
		return nil, errTooLarge("the artifacts hold over %d paths", maxPaths)
	}
	for _, e := range folder.Entries {
		inner := strings.TrimSuffix(from, "/") + "/" + e.Name
		if !tree.ValidPath(e.Name) || strings.Contains(e.Name, "/") || max(len(inner), len(e.Target)) > tree.MaxPath {
			return nil, api.Errorf(api.CodeInvalidRequest, "nothing was promoted: %.300q is no usable path", inner).Hintf("Pack its folder with tar in the sandbox.")
		}
		e.Entries = nil
		items = append(items, origin{inner, e})
	}
	return items, nil
}

// addAll plans the items of the folder to, and leaves out those that are never written.
func (p *planner) addAll(ctx context.Context, items []origin, to string, exists bool, depth int) error {
	isRepository := p.wouldBeRepository(to, items)
	for _, item := range items {
		target := tree.Join(to, item.info.Name)
		why := p.objection(target, item.info, depth)
		if isRepository && isGitSetting(item.info.Name) {
			why = "its folder is a bare repository, and git on the host would run what it names"
		}
		if why == "" {
			if err := p.add(ctx, item, target, exists, depth); err != nil {
				return err
			}
		} else if p.result.LeftOut++; p.result.LeftOut <= maxListed {
			p.result.Held = append(p.result.Held, api.Held{Path: api.Text(item.path), Reason: why})
		}
	}
	return nil
}

func entryOf(path string, info wire.PathInfo) tree.Entry {
	e := tree.Entry{Path: path, Kind: tree.Dir, Perm: fs.FileMode(info.Mode).Perm()}
	switch info.Kind {
	case wire.PathFile:
		e.Kind, e.Size = tree.File, info.Size
	case wire.PathLink:
		e.Kind, e.Perm, e.Target = tree.Link, 0, info.Target
	}
	return e
}

func errTooLarge(format string, args ...any) error {
	return api.Errorf(api.CodeTooLarge, "nothing was promoted: "+format, args...).Hintf("Promote less at once, or pack it with tar in the sandbox.")
}

// ErrChanged is for an artifact that is no longer as it was seen.
func ErrChanged(path string) error {
	return api.Errorf(api.CodeConflict, "nothing was promoted: %.300q changed while it was copied", path).Hintf("Try again when the sandbox has finished writing it.")
}
