package e2b

import (
	"cmp"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

const (
	maxListed = 100_000
	maxDepth  = 64
)

// resolve makes a path absolute. A relative one starts at the home.
func resolve(at string) string {
	if at == "~" || strings.HasPrefix(at, "~/") {
		at = "." + at[1:]
	}
	if path.IsAbs(at) {
		return path.Clean(at)
	}
	return path.Join(sandbox.LeaseHome, at)
}

// user is the sandbox's only one.
func (c *call) user() string {
	if c.box.Image == api.HostImage {
		return sandbox.LeaseUser
	}
	return "root"
}

// checkUser takes E2B's default name for whoever the user is.
func (c *call) checkUser() error {
	name, _, _ := c.r.BasicAuth()
	if name = cmp.Or(name, c.r.URL.Query().Get("username")); name == "" || name == sandbox.LeaseUser || name == c.user() {
		return nil
	}
	return errInvalid("the sandbox has no user %.40q: its only one is %s", name, c.user()).Hintf("Leave the user out. To be root, make the sandbox from an image.")
}

// note puts a call about a file in the audit log.
func (c *call) note(name, at string, err error) {
	if err != nil {
		name += " failed"
	}
	c.Service.NoteCall(c.caller, c.box.ID, "", at[:min(len(at), 4096)], "e2b "+name)
}

func (c *call) entry(at string, file api.FileEntry) object {
	bits, _ := strconv.ParseUint(file.Mode, 8, 9)
	mode := fs.FileMode(bits)
	entry := object{
		"name": path.Base(at), "path": at, "size": strconv.FormatInt(file.Size, 10), "mode": bits,
		"owner": c.user(), "group": c.user(), "modifiedTime": file.Modified,
	}
	switch file.Kind {
	case api.KindFile:
		entry["type"] = "FILE_TYPE_FILE"
	case api.KindFolder:
		entry["type"], mode = "FILE_TYPE_DIRECTORY", mode|fs.ModeDir
	case api.KindLink:
		entry["type"], entry["symlinkTarget"], mode = "FILE_TYPE_SYMLINK", string(file.Target), mode|fs.ModeSymlink
	}
	entry["permissions"] = mode.String()
	return entry
}

func (c *call) file(at string) (api.File, error) {
	if err := c.checkUser(); err != nil {
		return api.File{}, err
	}
	file, err := c.Service.File(c.ctx, c.caller, c.box.ID, at)
	return file, reword(at, err)
}

// reword drops a hint about the draft, where paths do not start here.
func reword(at string, err error) error {
	if api.IsCode(err, api.CodeNotFound) {
		return api.Errorf(api.CodeNotFound, "the sandbox has no %.300q", path.Clean(at)).Hintf("A relative path starts at %s.", sandbox.LeaseHome)
	}
	return err
}

// folder follows a link at the path's end.
func (c *call) folder(at string) (api.File, error) {
	folder, err := c.file(at + "/.")
	if api.IsCode(err, api.CodeNotFound) {
		if _, missing := c.file(at); missing == nil {
			err = errInvalid("%.300q is not a folder", at).Hintf("Name the folder that holds it.")
		}
	}
	return folder, err
}

type pathRequest struct {
	Path string `json:"path"`
}

func (c *call) stat(in pathRequest) (object, error) {
	at := resolve(in.Path)
	file, err := c.file(at)
	return object{"entry": c.entry(at, file.FileEntry)}, err
}

type listRequest struct {
	pathRequest
	Depth uint32 `json:"depth"`
}

func (c *call) listDir(in listRequest) (object, error) {
	at, entries := resolve(in.Path), []object{}
	folder, err := c.folder(at)
	if err == nil {
		err = c.walk(at, folder, 1, in.Depth, &entries)
	}
	return object{"entries": entries}, err
}

// walk fails where it would leave entries out, but for those of a folder that cannot be read.
func (c *call) walk(dir string, folder api.File, depth, deepest uint32, entries *[]object) error {
	if folder.Truncated || depth > maxDepth || len(*entries)+len(folder.Entries) > maxListed {
		return api.Errorf(api.CodeTooLarge, "at %.300q the list is past a limit: 10,000 entries in a folder, %d in all, or %d deep", dir, maxListed, maxDepth).
			Hintf("List less, or run find.")
	}
	for _, file := range folder.Entries {
		at := path.Join(dir, string(file.Name))
		*entries = append(*entries, c.entry(at, file))
		if file.Kind != api.KindFolder || depth >= deepest {
			continue
		}
		inner, err := c.file(at)
		if err == nil {
			err = c.walk(at, inner, depth+1, deepest, entries)
		}
		if err != nil && !api.IsCode(err, api.CodeNotFound) && !api.IsCode(err, api.CodeForbidden) && !api.IsCode(err, api.CodeInvalidRequest) {
			return err
		}
	}
	return nil
}

func (c *call) makeDir(in pathRequest) (object, error) {
	at := resolve(in.Path)
	if _, err := c.folder(at); err == nil {
		return nil, api.Errorf(codeExists, "the folder %.300q exists", at)
	} else if !api.IsCode(err, api.CodeNotFound) {
		return nil, err
	}
	err := c.Service.MakeFolders(c.ctx, c.caller, c.box.ID, at)
	if c.note("files.makeDir", at, err); err != nil {
		return nil, err
	}
	return c.stat(in)
}

type moveRequest struct {
	Source      string `json:"source"`
	Destination string `json:"destination"`
}

func (c *call) move(in moveRequest) (object, error) {
	from, to := resolve(in.Source), resolve(in.Destination)
	_, err := c.file(from)
	if err == nil && from != to {
		if err = c.Service.MakeFolders(c.ctx, c.caller, c.box.ID, path.Dir(to)); err == nil {
			err = c.command("/bin/mv", "-f", "-T", "--", from, to)
		}
	}
	if err != nil {
		return nil, err
	}
	return c.stat(pathRequest{to})
}

func (c *call) remove(in pathRequest) (object, error) {
	if in.Path == "" {
		return nil, errInvalid("the path is empty").Hintf("Name what to remove.")
	}
	if err := c.checkUser(); err != nil {
		return nil, err
	}
	return object{}, c.command("/bin/rm", "-rf", "--", resolve(in.Path))
}

// command does a call's work as a run, so that the sandbox's rules and limits hold for it.
func (c *call) command(argv ...string) error {
	result, err := c.Service.CreateRun(c.ctx, c.caller, c.box.ID, api.CreateRun{Command: api.Texts(argv), Wait: true})
	switch {
	case err != nil || *result.ExitCode == 0:
		return err
	case len(result.Blocked) > 0:
		return api.Errorf(api.CodePolicy, "%s", strings.Join(reasons(result.Run), " "))
	}
	return api.Errorf(codeStepFail, "%s failed: %.1000s", argv[0], strings.TrimSpace(result.Stderr+strings.Join(reasons(result.Run), " ")))
}

type watchRequest struct {
	pathRequest
	Recursive    bool `json:"recursive"`
	IncludeEntry bool `json:"includeEntry"`
	// AllowNetworkMounts lifts a refusal that is never made here.
	AllowNetworkMounts bool `json:"allowNetworkMounts"`
}

func (c *call) watchDir(in watchRequest) error {
	dir := resolve(in.Path)
	if _, err := c.folder(dir); err != nil {
		return err
	}
	watch, err := c.Service.WatchFolder(c.ctx, c.caller, c.box.ID, dir, in.Recursive)
	if err != nil {
		return err
	}
	defer watch.Close()
	if err := c.send(object{"start": object{}}); err != nil {
		return err
	}
	defer c.keepAlive(object{"keepalive": object{}})()
	for {
		name, kind, err := watch.Next()
		if err != nil {
			return err
		}
		event := object{"name": name, "type": "EVENT_TYPE_" + strings.ToUpper(kind)}
		if at := path.Join(dir, name); in.IncludeEntry {
			if file, err := c.file(at); err == nil {
				event["entry"] = c.entry(at, file.FileEntry)
			}
		}
		if err := c.send(object{"filesystem": event}); err != nil {
			return err
		}
	}
}
