package gitrepo

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// list is how git reads a config text.
func (s *scratch) list(text string) (string, error) {
	out, _, err := s.try("", text, "config", "-z", "--list", "--file", "-")
	return out, err
}

func TestConfigParsesAsGitDoes(t *testing.T) {
	s := newScratch(t)
	piece := rapid.SampledFrom([]string{
		"[a]", "[A.b]", `[a "B\"\\\c"]`, "[a ", "[", "]", "\nk", "\nK-2 = ", "\nk=", "\nk=v", "=", "v", " ", "\n", "\r\n",
		`"`, `" x;#	"`, `""`, "\\\n", "\\\r\n", `\`, `\n`, `\t`, `\"`, "#", ";", "\xff",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", "[s]\nk = ", byteOrderMark + "[s] k="}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(piece, 0, 10).Draw(t, "pieces"), "")
		want, gitErr := s.list(text)
		c, err := parseConfig(text)
		if (err == nil) != (gitErr == nil) {
			t.Fatalf("%q: got %v, git %v", text, err, gitErr)
		}
		// Before 2.45, git turns an unquoted tab into a space.
		if got, _ := s.list(string(c.text())); err == nil && strings.ReplaceAll(got, "\t", " ") != strings.ReplaceAll(want, "\t", " ") {
			t.Fatalf("%q: got %q, git %q", text, got, want)
		}
	})
}

func TestCleanConfigsRemovesCredentials(t *testing.T) {
	s := newScratch(t)
	s.repo("p")
	r := s.open("p")
	for text, want := range map[string]string{
		"[remote \"o\"]\nurl = https://me:CANARY@example.test/a@b":              "remote.o.url=https://example.test/a@b",
		byteOrderMark + "[REMOTE \"o\"] URL = HTTP://CANARY@example.test\r\n":   "remote.o.url=HTTP://example.test",
		"[a]\r\nb = ht\"tps:/\"/CAN\\\r\nARY\\\n@example.test\r\nbare\r\n":      "a.b=https://example.test a.bare",
		"[a]b=ssh://git:CANARY@example.test/x":                                  "a.b=ssh://git@example.test/x",
		"[a]b=ftps://me@x:CANARY@example.test":                                  "a.b=ftps://example.test",
		"[a]b=https://me:x/CANARY@example.test":                                 "a.b=https://example.test",
		"[a]b=https://CANARY@example.test/,http://CANARY@example.com":           "a.b=https://example.test/,http://example.com",
		`[url "https://CANARY\@example.test/"]insteadOf=x:`:                     "url.https://example.test/.insteadof=x:",
		`[url "https://CANARY@example.test/"]`:                                  "",
		"[http \"https://example.test\"]\nExtraHeader = CANARY\nversion = 2":    "http.https://example.test.version=2",
		"[http.x]\ncookieFile=CANARY\nsslKey=CANARY\nproxySSLCert=CANARY":       "",
		"[http]proxy=me:CANARY@example.test:3128":                               "http.proxy=example.test:3128",
		"[Credential]helper=CANARY\n[credential \"x\"]username=CANARY":          "",
		"[sendemail]smtpPass=CANARY\n[imap]pass=CANARY\nport=1":                 "imap.port=1",
		"[x]oauthToken=CANARY\nmy-Password=CANARY\nclientSecret=CANARY\nkeep=1": "x.keep=1",
		"[a]b=c # was https://CANARY@example.test":                              "a.b=c",
		"; token = CANARY": "",
	} {
		s.write("p/.git/config", text)
		cleaned, err := r.CleanConfigs()
		must(t, err)
		listing, err := s.list(string(cleaned["config"]))
		must(t, err)
		got := strings.ReplaceAll(strings.Join(records(listing), " "), "\n", "=")
		if cleaned["config"] == nil || got != want || strings.Contains(string(cleaned["config"]), "CANARY") {
			t.Errorf("%q became %q, want %q", text, cleaned, want)
		}
	}
}

func TestCleanConfigsLeavesOutFilesWithNone(t *testing.T) {
	s := newScratch(t)
	s.repo("p")
	s.write("p/.git/config", `# no token here
[remote "o"]
	url = git@example.test:a.git
	url = ssh://git@example.test:22/a.git
	url = https://example.test:8443/@scope/a
	url = https://[::1]:8443/@scope/a
[branch "secret-token"]
	remote = o
[http]
	sslVerify = true
`)
	for _, dir := range []string{"p", "home"} {
		if got, err := s.open(dir).CleanConfigs(); err != nil || len(got) != 0 {
			t.Errorf("%s: got %q, %v", dir, got, err)
		}
	}
}

func TestCleanConfigsFindsEveryConfig(t *testing.T) {
	s := newScratch(t)
	s.repo("lib")
	s.repo("p")
	s.git("p", "worktree", "add", "-q", "../w")
	for _, name := range []string{"logs", "config", "a/objects"} {
		s.git("p", "submodule", "add", "-q", s.path("lib"), name)
	}
	s.git("p/logs", "submodule", "add", "-q", s.path("lib"), "deep")
	s.git("w", "submodule", "add", "-q", s.path("lib"), "own")
	want := []string{
		"config", "config.worktree", "extra/included", "modules/a/objects/config", "modules/config/config", "modules/logs/config",
		"modules/logs/modules/deep/config", "worktrees/w/config.worktree", "worktrees/w/modules/own/config",
	}
	const secret = "[a]token=CANARY\n"
	for _, name := range append([]string{"refs/heads/config", "modules/logs/refs/heads/config", "../../outside/config"}, want...) {
		s.write("p/.git/"+name, secret)
	}
	s.write("p/.git/config", secret+"[include]path=extra/included\npath=config\npath=../../outside/config\npath=missing")
	s.link("p/.git/modules/out", s.path("outside"))
	cleaned, err := s.open("w").CleanConfigs()
	must(t, err)
	if got := slices.Sorted(maps.Keys(cleaned)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCleanConfigsFailsClosed(t *testing.T) {
	for cause, setup := range map[string]func(*scratch){
		"line 2":        func(s *scratch) { s.write("p/.git/config", "[a]\ntoken = \"CANARY") },
		"limit of 4096": func(s *scratch) { s.write("p/.git/config", strings.Repeat("\n", maxConfigSize+1)) },
		"not a regular": func(s *scratch) { s.link("p/.git/config", "../../home/x") },
		"levels":        func(s *scratch) { s.write("p/.git/modules/"+strings.Repeat("d/", maxWalkDepth)+"config", "") },
	} {
		s := newScratch(t)
		s.repo("p")
		setup(s)
		_, err := s.open("p").CleanConfigs()
		wantInvalid(t, err, cause)
		if strings.Contains(err.Error(), "CANARY") {
			t.Errorf("the error quotes the file: %v", err)
		}
	}
}
