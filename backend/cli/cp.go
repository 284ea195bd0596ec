package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

const maxCopyDepth = 128

func cpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "cp SRC DST", Short: "Copy a file or a folder into or out of a sandbox", Args: takes("a source and a destination", 2),
		Long: `Copy a file or a folder into or out of a sandbox.

One side is NAME:PATH, relative to the draft or absolute in the sandbox. As with
` + "`cp -r`" + `, a source goes inside a destination that is a folder, and SRC/. copies
what the folder holds. Links stay links, and the nine permission bits are kept.
Each file lands whole or not at all, and a copy that fails keeps those that it
has finished.

A link beneath the destination is never written through: a file replaces it, and
a folder is refused. A destination on the host that is itself a link must lead to
a folder. FIFOs, sockets and devices are left out, and the exit code is then 1.
Folders may nest 128 deep.

Copying out never replaces a file with a link, and names each link that may lead
out of the destination. It leaves out .git in any spelling, and the configuration
and hooks of a bare repository, and says so. It refuses a folder of over 10,000
entries.`,
		Example: `  draftbox cp work:dist/app.tar .
  draftbox cp fixtures work:/tmp`,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		from, source := splitSide(args[0])
		to, destination := splitSide(args[len(args)-1])
		if (from == "") == (to == "") {
			return usageError(cmd, "`draftbox cp` needs two paths, and exactly one of them as NAME:PATH").
				Hintf("Write ./ before a path of the host that holds a colon.")
		}
		c := &copier{ctx: ctx, manager: manager, sandbox: from + to}
		do := c.copyIn
		if from != "" {
			do = c.copyOut
		}
		err := do(source, destination)
		if _, worded := errors.AsType[*api.Error](err); err != nil && !worded {
			return api.Errorf(api.CodeInvalidRequest, "cannot copy: %v", err).Hintf("Check that path on the host, and that you may use it.")
		}
		return cmp.Or(err, c.incomplete)
	})
	return cmd
}

// splitSide returns no sandbox for a path of the host.
func splitSide(arg string) (sandbox, at string) {
	name, rest, found := strings.Cut(arg, ":")
	if !found || name == "" || strings.ContainsAny(name, `/\`) || filepath.VolumeName(arg) != "" {
		return "", arg
	}
	return name, cmp.Or(filepath.ToSlash(rest), ".")
}

type copier struct {
	ctx     context.Context
	manager *client.Client
	sandbox string
	// incomplete is the exit code of a copy that went on past a special file.
	incomplete error
}

func (c *copier) skipSpecial(name string) error {
	say(os.Stderr, "left out %s: it is not a regular file, a folder or a link", quotePath(name))
	c.incomplete = exitCode(1)
	return nil
}

// nameWithin is what a source is called in an existing folder. "." merges the two.
func nameWithin(source string) string {
	if name := path.Base(source); name != ".." && name != "/" {
		return name
	}
	return "."
}

func errTooDeep(name string) error {
	return api.Errorf(api.CodeTooLarge, "%.300q is over %d folders deep", name, maxCopyDepth).Hintf("Pack it with tar, and copy that.")
}

func errInTheWay(name, what string) error {
	return api.Errorf(api.CodeConflict, "cannot copy a %s to %q: something of another kind is there", what, name).
		Hintf("Move it away, or name another destination. No link is written through.")
}

func (c *copier) copyIn(source, destination string) error {
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	if _, err := c.manager.File(c.ctx, c.sandbox, destination+"/"); err == nil {
		destination += "/" + nameWithin(filepath.ToSlash(source))
	} else if !api.IsCode(err, api.CodeNotFound) {
		return err
	}
	return c.put(source, info, destination, 0)
}

func (c *copier) put(source string, info fs.FileInfo, to string, depth int) error {
	mode := fmt.Sprintf("%03o", hostpath.This.Perm(info.Name(), info.Mode()))
	switch info.Mode().Type() {
	case 0:
		f, err := os.Open(source)
		if err != nil {
			return err
		}
		defer f.Close()
		return c.manager.WriteFile(c.ctx, c.sandbox, to, mode, f)
	case fs.ModeSymlink:
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return c.manager.MakeFile(c.ctx, c.sandbox, to, api.MakeFile{Kind: api.KindLink, Target: api.Text(filepath.ToSlash(target))})
	case fs.ModeDir:
		return c.putFolder(source, mode, to, depth)
	}
	return c.skipSpecial(source)
}

func (c *copier) putFolder(source, mode, to string, depth int) error {
	if depth > maxCopyDepth {
		return errTooDeep(source)
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	there, err := c.manager.File(c.ctx, c.sandbox, to)
	fresh := api.IsCode(err, api.CodeNotFound)
	if fresh {
		err = c.manager.MakeFile(c.ctx, c.sandbox, to, api.MakeFile{Kind: api.KindFolder})
	} else if err == nil && there.Kind != api.KindFolder {
		err = errInTheWay(c.sandbox+":"+to, api.KindFolder)
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil {
			err = c.put(source+string(filepath.Separator)+entry.Name(), info, to+"/"+entry.Name(), depth+1)
		}
		if err != nil {
			return err
		}
	}
	if !fresh {
		return nil
	}
	// Last, since the mode may forbid writing.
	return c.manager.MakeFile(c.ctx, c.sandbox, to, api.MakeFile{Kind: api.KindFolder, Mode: mode})
}

func (c *copier) copyOut(source, destination string) error {
	file, err := c.manager.File(c.ctx, c.sandbox, source)
	if err != nil {
		return err
	}
	dir, name := destination, nameWithin(source)
	if info, err := os.Stat(destination); err != nil || !info.IsDir() {
		if file.Kind == api.KindFolder {
			destination = strings.TrimRight(filepath.FromSlash(destination), string(filepath.Separator))
		}
		// The user chose this name, so it is not the sandbox's .git.
		file.Git = false
		dir, name = filepath.Split(destination)
		// Such as /dev/stdout, which a rename would replace.
		if info, err := os.Lstat(destination); err == nil && !info.Mode().IsRegular() {
			return errInTheWay(destination, file.Kind)
		}
	}
	root, err := os.OpenRoot(cmp.Or(dir, "."))
	if err != nil {
		return err
	}
	defer root.Close()
	return c.get(source, file.FileEntry, root, name, 0)
}

// get writes one name in root. Each folder is a root of its own, so that no
// path has a link to pass through.
func (c *copier) get(source string, entry api.FileEntry, root *os.Root, name string, depth int) error {
	if entry.Git {
		say(os.Stderr, "left out %s: git on the host would run what a sandbox's .git names", quotePath(source))
		return nil
	}
	if entry.Kind == api.KindOther {
		return c.skipSpecial(source)
	}
	bits, err := strconv.ParseUint(entry.Mode, 8, 9)
	if err != nil || !filepath.IsLocal(name) || filepath.Base(name) != name || name == "." && depth > 0 || name != "." && hostpath.This.Objection(name) != "" {
		return api.Errorf(api.CodeInvalidRequest, "%.300q has a name or a mode that cannot be used on this host", source).Hintf("Rename it in the sandbox.")
	}
	there, err := root.Lstat(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	isFolder := entry.Kind == api.KindFolder
	if there != nil && (there.IsDir() != isFolder || there.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0) {
		return errInTheWay(filepath.Join(root.Name(), name), entry.Kind)
	}
	if there != nil && there.Mode().IsRegular() && entry.Kind == api.KindLink {
		return errInTheWay(filepath.Join(root.Name(), name), entry.Kind)
	}
	if isFolder {
		return c.getFolder(source, fs.FileMode(bits), root, name, there == nil, depth)
	}
	if entry.Kind == api.KindLink && !hostpath.This.CanLink(string(entry.Target)) {
		return api.Errorf(api.CodeUnsupported, "%.300q is a link to %.300q, which would mean something else on this host", source, entry.Target).Hintf("Copy what it leads to.")
	}
	staged := ".draftbox-copy-" + rand.Text()[:12]
	if entry.Kind == api.KindLink {
		err = root.Symlink(string(entry.Target), staged)
	} else {
		err = c.getFile(source, fs.FileMode(bits), root, staged)
	}
	if err == nil {
		err = root.Rename(staged, name)
	}
	if err != nil {
		_ = root.Remove(staged)
	} else if entry.Kind == api.KindLink && hostpath.MayLeadOut(string(entry.Target), max(depth-1, 0)) {
		say(os.Stderr, "%s is a link to %s, which may lead out of the destination", quotePath(filepath.Join(root.Name(), name)), quotePath(string(entry.Target)))
	}
	return err
}

// gitSettings names what git would obey in a folder that it takes for a bare
// repository, once entries have joined what root holds.
func gitSettings(entries []api.FileEntry, root *os.Root) []string {
	has := func(name string) bool {
		_, err := root.Lstat(name)
		return err == nil || slices.ContainsFunc(entries, func(e api.FileEntry) bool { return strings.EqualFold(string(e.Name), name) })
	}
	// With commondir, the objects and refs are in another folder.
	if has("HEAD") && (has("objects") && has("refs") || has("commondir")) {
		return []string{"config", "config.worktree", "commondir", "hooks"}
	}
	return nil
}

func (c *copier) getFile(source string, mode fs.FileMode, root *os.Root, name string) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(c.manager.ReadFile(c.ctx, c.sandbox, source, f), f.Chmod(mode), f.Close())
}

func (c *copier) getFolder(source string, mode fs.FileMode, root *os.Root, name string, fresh bool, depth int) error {
	if depth > maxCopyDepth {
		return errTooDeep(source)
	}
	folder, err := c.manager.File(c.ctx, c.sandbox, source)
	switch {
	case err != nil:
	case folder.Kind != api.KindFolder:
		err = api.Errorf(api.CodeConflict, "%.300q changed while it was copied", source).Hintf("Try again.")
	case folder.Truncated:
		err = api.Errorf(api.CodeTooLarge, "%.300q holds over 10,000 entries", source).Hintf("Pack it with tar in the sandbox, and copy that.")
	case fresh:
		err = root.Mkdir(name, 0o700)
	}
	if err != nil {
		return err
	}
	inner, err := root.OpenRoot(name)
	if err != nil {
		return err
	}
	defer inner.Close()
	settings := gitSettings(folder.Entries, inner)
	for _, entry := range folder.Entries {
		if slices.ContainsFunc(settings, func(name string) bool { return strings.EqualFold(string(entry.Name), name) }) {
			say(os.Stderr, "left out %s: its folder is a bare repository, and git on the host would run what it names", quotePath(source+"/"+string(entry.Name)))
			continue
		}
		if err := c.get(source+"/"+string(entry.Name), entry, inner, string(entry.Name), depth+1); err != nil {
			return err
		}
	}
	if !fresh {
		return nil
	}
	return root.Chmod(name, mode)
}
