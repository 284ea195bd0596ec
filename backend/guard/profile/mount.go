package profile

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var mountModes = choice{
	what:    "mount mode",
	words:   []string{"ro", "rw"},
	aliases: map[string]string{"read-only": "ro", "read-write": "rw"},
}

var (
	// A guest path starts with a slash and a mode does not, which tells the
	// drive in C:/src:/src from the folder in c:/src:ro.
	mountPattern = regexp.MustCompile(`^((?:[A-Za-z]:[\\/])?[^:]*):(/[^:]*)(?::([^:/]*))?$`)
	drivePattern = regexp.MustCompile(`^[A-Za-z]:[\\/]`)
)

// ParseMount reads HOST:GUEST[:ro|rw]. The default is ro, and a relative HOST
// is relative to dir.
func ParseMount(spec, dir string) (Mount, error) {
	m := mountPattern.FindStringSubmatch(strings.TrimSpace(spec))
	if m == nil {
		return Mount{}, badValue("%s is not a mount", quote(spec)).Hintf("write HOST:GUEST[:ro|rw] with an absolute GUEST, such as ./data:/data:ro")
	}
	host, err := hostPath(m[1], dir)
	if err != nil {
		return Mount{}, err
	}
	guest, err := guestPath(m[2])
	if err != nil {
		return Mount{}, err
	}
	mode := "ro"
	if m[3] != "" {
		if mode, err = mountModes.parse(m[3]); err != nil {
			return Mount{}, err
		}
	}
	return Mount{Host: host, Guest: guest, Writable: mode == "rw"}, nil
}

// hostPath makes p absolute without touching the disk.
func hostPath(p, dir string) (string, error) {
	switch {
	case p == "" || hasControl(p):
		return "", badValue("%s is not a path on the host", quote(p)).Hintf("write a path such as ./data or ~/data")
	case drivePattern.MatchString(p):
		return filepath.Clean(p), nil
	case p == "~" || strings.HasPrefix(filepath.ToSlash(p), "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return "", badValue("cannot expand %s: %v", quote(p), err).Hintf("write the path in full")
		}
		p = filepath.Join(home, p[1:])
	case strings.HasPrefix(p, "~"):
		return "", badValue("cannot expand %s: ~ stands only for your own home", quote(p)).Hintf("write the path in full")
	case !filepath.IsAbs(p) && dir == "":
		return "", badValue("%s is not an absolute path", quote(p)).Hintf("write the path in full")
	case !filepath.IsAbs(p):
		p = filepath.Join(dir, p)
	}
	abs, err := filepath.Abs(p)
	if err != nil {
		return "", badValue("cannot resolve %s: %v", quote(p), err).Hintf("write the path in full")
	}
	return abs, nil
}

func guestPath(p string) (string, error) {
	if !path.IsAbs(p) || hasControl(p) {
		return "", badValue("%s is not an absolute path in the sandbox", quote(p)).Hintf("write a path such as /data or /workspace/data")
	}
	if p = path.Clean(p); p == "/" {
		return "", badValue("a mount cannot cover the sandbox's root").Hintf("mount it on a folder, such as /data")
	}
	return p, nil
}
