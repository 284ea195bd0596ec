//go:build linux

// Package bwrap starts sandboxes. It plans a root file system, builds it by
// descriptor in a mount namespace of its own, and hands it to bubblewrap whole.
package bwrap

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/hostimage"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Account is the user as a sandbox shows them.
type Account struct {
	Name, Home string
	UID, GID   int
}

// Config is one sandbox.
type Config struct {
	Spec    wire.Spec
	Dir     layer.Dir
	Image   hostimage.Image
	Etc     string
	Account Account
	// Frozen holds, by overlay, the folders of a frozen base's layers, topmost first.
	Frozen map[string][]string
	// Sent holds the same for each mount that was sent, by its name.
	Sent map[string][]string
	// Setup holds the folders of the layers that setup left, topmost first.
	Setup []string
	// Root is nil for the host image.
	Root layer.Stack
	// ToolCommand is the file of that command, if the spec has tools.
	ToolCommand string
}

// DraftPath is where the sandbox has its draft.
func (c Config) DraftPath() string { return cmp.Or(c.Spec.Project, wire.Workspace) }

// linksWorkspace is false where the draft itself needs that name.
func (c Config) linksWorkspace() bool { return !tree.Within(c.DraftPath(), wire.Workspace) }

// Resolve turns a path that is relative to the draft, or beneath /workspace,
// into one without that link.
func (c Config) Resolve(path string) string {
	if !filepath.IsAbs(path) {
		return filepath.Join(c.DraftPath(), path)
	}
	if path = filepath.Clean(path); c.linksWorkspace() && tree.Within(path, wire.Workspace) {
		return filepath.Join(c.DraftPath(), path[len(wire.Workspace):])
	}
	return path
}

type action int

const (
	// showSystem binds part of the image, read-only.
	showSystem action = iota
	// showOwn binds one of the sandbox's own folders.
	showOwn
	// showAgain binds what the sandbox has at another path.
	showAgain
	showShm
	// showSecrets mounts the tmpfs that holds the secrets' files.
	showSecrets
	// overlay takes writes on top of a folder of the host.
	overlay
	// overlayCache is an overlay that the sandbox can do without.
	overlayCache
	mountReadOnly
	mountWritable
	// protect makes what is there read-only.
	protect
	// pin keeps a folder from being renamed.
	pin
	// cover puts an empty file or folder over what is there.
	cover
	link
	// write makes a file unless one is there.
	write
)

// step is one change to the sandbox's root file system.
type step struct {
	action action
	target string
	// source is a path on the machine, or where a link leads.
	source string
	// layers take the place of the source, for a frozen base.
	layers []string
	// name is that of an overlay or of one of the sandbox's folders.
	name     string
	readOnly bool
	content  []byte
	// sent marks the overlay of a mount. It shows only file, unless that is "".
	sent bool
	file string
}

// plan lists the steps that build the root, each after those that it lies on.
func plan(c Config) []step {
	steps := []step{
		{action: showSystem, target: "/etc", source: c.Etc},
		{action: showOwn, target: "/tmp", name: layer.Tmp},
		{action: showOwn, target: c.Account.Home, name: layer.Home},
		{action: showShm, target: "/dev/shm"},
		{action: link, target: "/var/tmp", source: "/tmp"},
	}
	for _, bind := range c.Image.Binds {
		steps = append(steps, step{action: showSystem, target: bind, source: bind})
		steps = append(steps, coverPrivate(c.Spec.Private, bind, bind, false)...)
	}
	for _, path := range slices.Concat(c.Image.Hidden, c.Image.HiddenDirs) {
		steps = append(steps, step{action: cover, target: path})
	}
	for _, cache := range c.Image.Caches {
		steps = append(steps, step{action: overlayCache, target: cache.Path, source: cache.Source, name: layer.CachePrefix + cache.Name})
	}
	for _, l := range c.Image.Links {
		steps = append(steps, step{action: link, target: l.Path, source: l.Target})
	}
	for _, f := range c.Image.Files {
		steps = append(steps, step{action: write, target: f.Path, content: f.Content})
	}
	// The draft shows its own version of whatever the image has in the project.
	steps = slices.DeleteFunc(steps, func(s step) bool {
		return s.action != showOwn && s.action != showShm && c.Spec.Project != "" && tree.Within(s.target, c.Spec.Project)
	})
	for _, f := range etcFiles(c) {
		steps = append(steps, step{action: write, target: hostimage.PerSandboxDir + "/" + f.Path, content: f.Content})
	}
	steps = append(steps, step{action: overlay, target: c.DraftPath(), source: c.Spec.Project, layers: c.Frozen[layer.Draft], name: layer.Draft, readOnly: c.Spec.ReadOnly})
	if c.Spec.GitDir != "" {
		steps = append(steps, step{action: overlay, target: c.Spec.GitDir, source: c.Spec.GitDir, layers: c.Frozen[layer.Git], name: layer.Git, readOnly: c.Spec.ReadOnly})
	}
	if c.linksWorkspace() {
		steps = append(steps, step{action: link, target: wire.Workspace, source: c.DraftPath()})
	}
	if c.Spec.SecretFiles {
		steps = append(steps, step{action: showSecrets, target: wire.SecretsDir})
	}
	for _, m := range c.Spec.Mounts {
		steps = append(steps, planMount(m, c.Resolve(m.Target), c.Spec.Private)...)
	}
	for _, m := range c.Spec.Sent {
		steps = append(steps, planSent(c, m)...)
	}
	steps = append(steps, planTools(c.Spec.Tools, steps)...)
	slices.SortStableFunc(steps, func(a, b step) int { return strings.Count(a.target, "/") - strings.Count(b.target, "/") })
	return planLogin(c, steps)
}

func planMount(m wire.Mount, target string, private []string) []step {
	if !m.Writable {
		return []step{{action: mountReadOnly, target: target, source: m.Source}}
	}
	mount := []step{{action: mountWritable, target: target, source: m.Source}}
	return slices.Concat(mount, planProtected(target, m.Protected), coverPrivate(private, m.Source, target, true))
}

// planProtected keeps paths beneath a mount read-only, and where they are.
func planProtected(target string, paths []string) (steps []step) {
	for _, path := range paths {
		steps = append(steps, pinParents(target, path)...)
		steps = append(steps, step{action: protect, target: filepath.Join(target, path)})
	}
	return steps
}

// coverPrivate hides Draftbox's own folders in a bind of source at target.
func coverPrivate(private []string, source, target string, writable bool) (steps []step) {
	for _, dir := range private {
		if rest, ok := strings.CutPrefix(dir, source+"/"); ok {
			if writable {
				steps = append(steps, pinParents(target, rest)...)
			}
			steps = append(steps, step{action: cover, target: filepath.Join(target, rest)})
		}
	}
	return steps
}

// pinParents keeps a sandbox from moving a guarded path aside with its parent.
func pinParents(root, path string) (steps []step) {
	for parent := range tree.Parents(path) {
		steps = append(steps, step{action: pin, target: filepath.Join(root, parent)})
	}
	return steps
}

func etcFiles(c Config) []hostimage.File {
	a := c.Account
	a.Name, a.Home = c.Login()
	gitConfig := "[core]\n\texcludesFile = " + hostimage.PerSandboxDir + "/gitignore\n[safe]\n\tdirectory = *\n" + string(c.Spec.GitConfig)
	return append(hostimage.Identity(a.Name, a.UID, a.GID, a.Home, c.Spec.Name),
		hostimage.File{Path: "gitconfig", Content: []byte(gitConfig)},
		hostimage.File{Path: "gitignore", Content: c.Spec.GitIgnore})
}
