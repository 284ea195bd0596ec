package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// projectName names the profile of a project's file that gives no name.
const projectName = "project"

// ForProject returns the profile for a sandbox of the project in projectDir,
// which is empty for no project. chosen is the profile asked for, if any.
//
// A trusted draftbox.yaml is the profile, unless one was chosen. Otherwise the
// file only narrows the chosen or default profile, and an untrusted one that
// says anything else is refused.
//
// trusted reports whether the digest that the user trusts starts with its
// argument. It is first given the part that covers draftbox.yaml alone, so that
// an untrusted file causes no other to be read, and then the whole.
func (l Library) ForProject(projectDir string, chosen *Profile, trusted func(digest string) bool) (Profile, error) {
	var base Profile
	if chosen != nil {
		base = chosen.Clone()
	} else {
		base, _ = builtIn(Default)
	}
	d, prefix, err := readProject(projectDir)
	if err != nil {
		return Profile{}, err
	}
	if d == nil {
		return base, nil
	}
	reason := "the file is not trusted"
	if trusted != nil && trusted(prefix) {
		p, rest, err := l.resolve(d, projectName)
		switch {
		case err != nil:
			return Profile{}, err
		case !trusted(prefix + rest):
			reason = "a file that it pulls in has changed since it was trusted"
		case chosen == nil:
			return p, nil
		default:
			return narrow(base, p), nil
		}
	}
	if err := invalid(d); err != nil {
		return Profile{}, err
	}
	if err := d.checkUntrusted(reason); err != nil {
		return Profile{}, err
	}
	return narrow(base, d.own), nil
}

// ProjectDigest validates the project's draftbox.yaml, and returns the profile
// that trusting it would give. The digest covers the exact content of the file
// and, after a colon, of every file that it pulls in.
func (l Library) ProjectDigest(projectDir string) (digest string, p Profile, err error) {
	d, prefix, err := readProject(projectDir)
	if err != nil {
		return "", Profile{}, err
	}
	if d == nil {
		return "", Profile{}, api.Errorf(api.CodeNotFound, "%s does not exist", filepath.Join(projectDir, ProjectFile)).Hintf("make one with `draftbox init`")
	}
	p, rest, err := l.resolve(d, projectName)
	if err != nil {
		return "", Profile{}, err
	}
	return prefix + rest, p, nil
}

// readProject returns the project's file, or nil if it has none, and the start
// of its digest.
func readProject(projectDir string) (*document, string, error) {
	if projectDir == "" {
		return nil, "", nil
	}
	path, err := absolute(filepath.Join(projectDir, ProjectFile))
	if err != nil {
		return nil, "", err
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, "", nil
	case err != nil:
		return nil, "", unreadable(path, err)
	case info.Mode()&fs.ModeSymlink != 0:
		// Even asking whether it is trusted would mean reading its target.
		return nil, "", api.Errorf(api.CodeInvalidProfile, "%s is a symbolic link", path).
			Hintf("replace it with a file that says `extends: ` and the link's target, then run `draftbox trust`")
	}
	data, err := readKnown(path, info)
	if err != nil {
		return nil, "", err
	}
	return parseDocument(path, data), hash(data) + ":", nil
}

// checkUntrusted refuses every key that is not known to only narrow.
func (d *document) checkUntrusted(reason string) error {
	var lines []string
	for _, f := range d.keys {
		what := f.name
		switch f.name {
		case "name", "description", "cpu", "mem", "disk", "pids", "timeout", "lifetime", "serial", "hide", "commands", "commands.ask", "commands.deny":
			continue
		case "net":
			if d.own.Net == NetNone {
				continue
			}
			what += ": " + d.own.Net
		case "extends":
			if strings.EqualFold(d.extends, Default) {
				continue
			}
			what += ": " + quote(d.extends)
		}
		lines = append(lines, fmt.Sprintf("%s:%d: %s needs your trust, and %s", d.path, f.keyLine, what, reason))
	}
	if len(lines) == 0 {
		return nil
	}
	return api.Errorf(api.CodeUntrusted, "%s", strings.Join(lines, "\n")).
		Hintf("read the file, then run `draftbox trust`; until then it may set only lower limits, hide, commands.ask, commands.deny and net: none")
}
