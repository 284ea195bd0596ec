package ssh

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// defaultDir starts at the home of the user there.
const defaultDir = ".local/state/draftbox-machines"

const (
	maxHost = 320
	maxDir  = 1024
)

// A config may put the user and the host in a ProxyCommand, so neither may hold
// what a shell reads specially, nor start as an option does.
const (
	userPattern = `(?:\w[\w.@+-]*@)?`
	namePattern = `\w[\w.+-]*`
	ipv6Pattern = `[0-9a-fA-F.]*:[0-9a-fA-F.]*:[0-9a-fA-F:.]*(?:%\w+)?`
	hostPattern = `^(?:` + userPattern + `(?:` + namePattern + `|` + ipv6Pattern + `)|` +
		`ssh://` + userPattern + `(?:` + namePattern + `|\[` + ipv6Pattern + `\])(?::\d{1,5})?/?)$`
)

func invalid(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeInvalidRequest, format, args...)
}

func checkHost(host string) error {
	switch valid := regexp.MustCompile(hostPattern).MatchString; {
	case len(host) <= maxHost && valid(host):
		return nil
	case len(host) <= maxHost && valid("ssh://"+host):
		return invalid("ssh does not read %q as a host and port", host).Hintf("Write it as ssh://%s.", host)
	}
	return invalid("%.80q is not a host", host).
		Hintf("Give an alias, [USER@]HOST or ssh://[USER@]HOST[:PORT]. Options and unusual names belong in ssh's config.")
}

func checkDir(dir string) error {
	switch {
	case len(dir) > maxDir || !utf8.ValidString(dir) || strings.ContainsFunc(dir, unicode.IsControl):
		return invalid("%.80q cannot be the folder for drafts", dir).Hintf("Give a path of at most %d bytes, without control characters.", maxDir)
	case strings.HasPrefix(dir, "~"):
		return invalid("the folder for drafts is %q, but only ~/ is expanded", dir).Hintf("Give the whole path.")
	}
	return nil
}

// tidy returns an address as it is kept. A Dir that is not absolute starts at the home there.
func tidy(a api.SSHAddress) (api.SSHAddress, error) {
	a.Host = strings.TrimSpace(a.Host)
	if len(a.Host) > 6 && strings.EqualFold(a.Host[:6], "ssh://") {
		a.Host = "ssh://" + a.Host[6:]
	}
	switch {
	case a.Dir == "":
		a.Dir = defaultDir
	case a.Dir == "~" || strings.HasPrefix(a.Dir, "~/"):
		a.Dir = "." + a.Dir[1:]
	}
	if err := checkHost(a.Host); err != nil {
		return a, err
	}
	if a.Config != "" && !filepath.IsAbs(a.Config) {
		return a, invalid("the path of ssh's config, %.80q, is not absolute", a.Config).Hintf("Give the whole path.")
	}
	if info, err := os.Stat(a.Config); a.Config != "" && (err != nil || info.IsDir()) {
		return a, invalid("there is no file %.200q to be ssh's config", a.Config).Hintf("Name one that exists, or none to use your own.")
	}
	return a, checkDir(a.Dir)
}

// quote makes text one word for sh.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
