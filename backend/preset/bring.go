package preset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// The limits of what is brought.
const (
	maxFileSize = 4 << 20
	maxTotal    = 32 << 20
	maxEntries  = 5000
	maxFolders  = 12
)

const (
	markdown = ".md"
	// skillFile marks a folder that is brought with its scripts and data.
	skillFile = "SKILL.md"
)

var (
	loginName = regexp.MustCompile(`(?i)credential|secret|^oauth|^id_(rsa|dsa|ecdsa|ed25519)|\.(env|pem|key|p12|pfx|ppk|jks|keystore|kdbx)(\.(bak|old|local)|~)?$|` +
		`(^|[-_.])(auth|tokens?|api[-_]?keys?|passwords?|cookies?)(\.(json|ya?ml|toml|ini|txt|pickle))?(\.(bak|old)|~)?$`)
	// loginPath matches, within a skill, what is hidden or lies in a folder of logins.
	loginPath = regexp.MustCompile(`(?i)(^|/)(\.|[^/]*(credential|secret)[^/]*/)`)
	errLogin  = errors.New("it may hold a login")
	// In these a name such as token is enough to give a key away.
	proseAndData = []string{markdown, ".txt", ".json", ".yaml", ".yml", ".toml", ".ini"}
)

func holdsKey(text []byte) bool { return mask.Likely(string(text), false) != string(text) }

// bringer holds the state of one call of Collect.
type bringer struct {
	user   User
	logins []fs.FileInfo
	home   Home
	left   []string
	// open holds the folders that are being read.
	open          []string
	entries, size int
}

// Collect copies what the preset lists of the user's settings, instructions and
// skills. It also returns what it left out, each with the reason.
func (p Preset) Collect(u User) (_ Home, left []string) {
	b := &bringer{user: u, home: Home{}}
	for _, login := range p.Logins {
		if info, err := os.Stat(u.locate(p, login)); err == nil {
			b.logins = append(b.logins, info)
		}
	}
	for _, item := range p.Bring {
		b.add(item, item.Path, u.locate(p, item.Path), "")
	}
	return b.home, b.left
}

// add brings source as at. Skill is the real folder of the skill that it lies in, or "".
func (b *bringer) add(item Brought, at, source, skill string) {
	if b.entries++; b.entries > maxEntries {
		if b.entries == maxEntries+1 {
			b.left = append(b.left, fmt.Sprintf("%s and all after it (there are over %d files)", at, maxEntries))
		}
		return
	}
	resolved, err := hostpath.Real(source)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(resolved)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return
	case err != nil:
	case slices.ContainsFunc(b.user.Private, func(dir string) bool { return within(resolved, dir) }),
		slices.ContainsFunc(b.logins, func(login fs.FileInfo) bool { return os.SameFile(login, info) }):
		err = errLogin
	case info.IsDir() && len(item.Keys) == 0:
		err = b.addFolder(item, at, resolved, skill)
	default:
		err = b.addFile(item, at, resolved, skill, info)
	}
	if problem, ok := errors.AsType[*fs.PathError](err); ok {
		err = problem.Err
	}
	if err != nil {
		b.left = append(b.left, fmt.Sprintf("%s (%v)", at, err))
	}
}

func (b *bringer) addFolder(item Brought, at, dir, skill string) error {
	if len(b.open) >= maxFolders {
		return fmt.Errorf("it is over %d folders deep", maxFolders)
	}
	if within(b.user.home(), dir) || skill != "" && !within(dir, skill) {
		return errors.New("it is a link that leads elsewhere")
	}
	if slices.Contains(b.open, dir) {
		return errors.New("it is a link that leads in a circle")
	}
	b.open = append(b.open, dir)
	defer func() { b.open = b.open[:len(b.open)-1] }()
	if _, err := os.Stat(filepath.Join(dir, skillFile)); err == nil && skill == "" {
		skill = dir
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && name != "node_modules" && name != "__pycache__" {
			b.add(item, at+"/"+name, filepath.Join(dir, name), skill)
		}
	}
	return err
}

func (b *bringer) addFile(item Brought, at, file, skill string, info fs.FileInfo) error {
	name, settings := filepath.Base(file), len(item.Keys) > 0
	// A link is judged by what it leads to.
	kind := strings.ToLower(path.Ext(name))
	switch {
	case kind == markdown, settings:
	case loginName.MatchString(name):
		return errLogin
	case skill != "" && within(file, skill):
		if loginPath.MatchString(filepath.ToSlash(file[len(skill):])) {
			return errLogin
		}
	case name != path.Base(at) || skill != "":
		return errors.New("it is a link that leads elsewhere")
	case at != item.Path && (kind == "" || kind != item.Extension):
		return nil
	}
	content, err := readFile(file, maxFileSize)
	if err == nil && settings {
		content, err = keepKeys(at, content, item.Keys)
	}
	switch {
	case err != nil:
		return err
	case b.size+len(content) > maxTotal:
		return fmt.Errorf("there is over %d MiB in all", maxTotal>>20)
	}
	if kind == markdown {
		content = plainText(content)
	}
	// PowerShell writes UTF-16, in which no key would be seen.
	text := string(plainText(content))
	if masked := mask.Likely(text, !slices.Contains(proseAndData, kind)); !settings && masked != text {
		content, b.left = []byte(masked), append(b.left, "a key in "+at)
	}
	b.size += len(content)
	// Windows has no such bit.
	b.home[at] = Content{Data: content, Executable: info.Mode()&0o100 != 0 || strings.HasPrefix(text, "#!")}
	return nil
}

func keepKeys(name string, content []byte, keys []string) ([]byte, error) {
	all, err := parseSettings(name, content)
	if err != nil {
		return nil, err
	}
	kept := object{}
	for _, key := range keys {
		pick(kept, all, strings.Split(key, "."))
	}
	return formatSettings(name, kept)
}
