package tool

import (
	"cmp"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

const (
	maxName        = 40
	defaultTimeout = time.Minute
	maxTimeout     = time.Hour
	// maxSpec bounds a command, its variables and its headers together.
	maxSpec = 64 << 10
)

// spec says how to reach a server. It names secrets, and holds no value of one.
type spec struct {
	Command []api.Text `json:"command,omitempty"`
	Path    api.Text   `json:"path,omitempty"`
	Env     []api.Text `json:"env,omitempty"`
	// Secrets holds VARIABLE=SECRET.
	Secrets []string      `json:"secrets,omitempty"`
	URL     string        `json:"url,omitempty"`
	Headers []string      `json:"headers,omitempty"`
	Timeout time.Duration `json:"timeout_ns"`
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[A-Za-z_][A-Za-z0-9_.-]*\}`) })

// No error here quotes a value, which may be a key in the wrong place.
func invalid(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeInvalidRequest, format, args...)
}

func parseName(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	switch {
	case name == "" || len(name) > maxName || name[0] < 'a' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "":
		return "", invalid("%.80q cannot be a tool server's name", text).Hintf("Use up to %d letters, digits, '_' and '-', with a letter first.", maxName)
	case name == "list" || name == "help":
		return "", invalid("%s is a word of draftbox-tool, and cannot be a server's name", name).Hintf("Choose another.")
	}
	return name, nil
}

func parseSpec(request api.AddToolServer) (s spec, err error) {
	s.Timeout = defaultTimeout
	if request.Timeout != "" {
		if s.Timeout, err = profile.ParseDuration(request.Timeout); err != nil {
			return s, err
		}
	}
	all := strings.Join(slices.Concat(api.Strings(request.Command), api.Strings(request.Env), request.Secrets, request.Headers), "")
	switch {
	case s.Timeout > maxTimeout:
		return s, invalid("the timeout is over %v", maxTimeout).Hintf("Choose a shorter one.")
	case len(all) > maxSpec || strings.ContainsRune(all+string(request.Path), 0):
		return s, invalid("the command, the variables and the headers are over %d KiB, or hold a NUL byte", maxSpec>>10).Hintf("Put long settings in a file.")
	case (len(request.Command) == 0) == (request.URL == ""):
		return s, invalid("a tool server has either a command or a URL").Hintf("Write `draftbox tool add NAME -- COMMAND...` or `draftbox tool add NAME --url URL`.")
	case request.URL != "" && len(request.Env)+len(request.Secrets) > 0:
		return s, invalid("a URL takes no variables").Hintf("Name a secret in a header, as in 'Authorization: Bearer {SECRET}'.")
	case request.URL == "" && len(request.Headers) > 0:
		return s, invalid("a command takes no headers").Hintf("Give it a secret as a variable, with --secret.")
	case request.URL != "":
		err = s.takeURL(request)
	default:
		err = s.takeCommand(request)
	}
	return s, err
}

func (s *spec) takeCommand(request api.AddToolServer) error {
	s.Command, s.Path, s.Env = request.Command, request.Path, request.Env
	if s.Command[0] == "" {
		return invalid("the command's program is empty").Hintf("Start the command with its name.")
	}
	for _, entry := range api.Strings(s.Env) {
		name, _, hasValue := strings.Cut(entry, "=")
		if !hasValue || api.CheckSecretName(name) != nil {
			return invalid("a variable is not NAME=value").Hintf("Write it as in LOG_LEVEL=debug.")
		} else if len(mask.Find(entry)) > 0 {
			return invalid("the variable %s looks like a key, and would be stored in the clear", name).Hintf("Store it with `draftbox secret set %[1]s`, and give it with `--secret %[1]s`.", name)
		}
	}
	for _, entry := range request.Secrets {
		variable, name, renamed := strings.Cut(entry, "=")
		if variable, name = strings.TrimSpace(variable), strings.TrimSpace(name); !renamed {
			name = variable
		}
		if err := cmp.Or(api.CheckSecretName(variable), api.CheckSecretName(name)); err != nil {
			return err
		}
		s.Secrets = append(s.Secrets, variable+"="+name)
	}
	return nil
}

func (s *spec) takeURL(request api.AddToolServer) error {
	u, err := url.Parse(strings.TrimSpace(request.URL))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return invalid("that is not an http or https URL without a login").Hintf("Write it as in https://example.com/mcp, and put a key in a header.")
	}
	s.URL = u.String()
	for _, line := range request.Headers {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch lower := strings.ToLower(name); {
		case !ok || !httpguts.ValidHeaderFieldName(name) || value == "" || !httpguts.ValidHeaderFieldValue(value):
			return invalid("a header is not 'Name: value' on one line").Hintf("Write it as in 'Authorization: Bearer {SECRET}'.")
		case strings.HasPrefix(lower, "mcp-") || strings.HasPrefix(lower, "content-") || slices.Contains([]string{"host", "accept", "connection", "transfer-encoding"}, lower):
			return invalid("the header %s belongs to the protocol", name).Hintf("Leave it out.")
		case !placeholder().MatchString(value) && (lower == "authorization" || len(mask.Find(line)) > 0):
			return invalid("the header %s looks like a key, and would be stored in the clear", name).
				Hintf("Store the key with `draftbox secret set SECRET`, and write {SECRET} in its place.")
		}
		s.Headers = append(s.Headers, name+": "+value)
	}
	address, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme == "http" && len(s.secretNames()) > 0 && !address.IsLoopback() && !strings.EqualFold(u.Hostname(), "localhost") {
		return invalid("a secret would cross the network in the clear").Hintf("Use https.")
	}
	return nil
}

// masked hides the keys in a command or a URL. They are not refused, since some servers take one in no other way.
func (s spec) masked() spec {
	if s.URL = mask.Text(s.URL); len(s.Command) > 0 {
		s.Command = api.Texts(mask.Args(api.Strings(s.Command)))
	}
	return s
}

func (s spec) secretNames() (names []string) {
	for _, entry := range s.Secrets {
		_, name, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	for _, found := range placeholder().FindAllString(strings.Join(s.Headers, "\n"), -1) {
		names = append(names, strings.Trim(found, "{}"))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
