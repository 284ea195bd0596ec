package gitrepo

import (
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// gitIgnores returns those of paths that git ignores.
func (s *scratch) gitIgnores(dir string, paths []string) map[string]bool {
	s.t.Helper()
	out, errOut, err := s.try(dir, "./"+strings.Join(paths, "\x00./")+"\x00", "check-ignore", "-z", "--stdin")
	if err != nil && errOut != "" {
		s.t.Fatal(errOut)
	}
	ignored := map[string]bool{}
	for _, path := range records(out) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored
}

// gluedStars finds "name**/". The documentation calls those stars ordinary, but
// some versions of git let them span folders.
var gluedStars = regexp.MustCompile(`^[^*?[\\]*[^*?[\\/]\*\*+(/|\\/| *\r?$)`)

func TestPatternsAgreeWithGit(t *testing.T) {
	s := newScratch(t)
	s.repo("p")
	var paths []string
	for b := 1; b < 256; b++ {
		if b != '/' && b != '.' {
			paths = append(paths, string([]byte{byte(b)}))
		}
	}
	names := []string{"a", "b", "A", "ab", "a ", "\xc3\xa9"}
	for _, a := range names {
		for _, b := range names {
			paths = append(paths, a+b, a+"/"+b, a+"/"+b+"/a", "a/"+a+"/"+b+"/b")
		}
	}
	join := func(lo, hi int, pieces *rapid.Generator[string]) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(pieces, lo, hi), func(s []string) string { return strings.Join(s, "") })
	}
	members := []string{"a", "b", "z", "A", "-", "]", "[", "!", "^", `\`, ":", "/", "[:", ":]", "\xff", "[:none:]"}
	for _, name := range strings.Fields("alnum alpha blank cntrl digit graph lower print punct space upper xdigit") {
		members = append(members, "[:"+name+":]")
	}
	set := rapid.Map(join(1, 4, rapid.SampledFrom(members)), func(s string) string { return "[" + s + "]" })
	plain := rapid.SampledFrom([]string{"a", "/", "*", "**", "b", "**/", "/**", "?", "A", "!", `\`, " ", "#", "[", "\xc3"})
	line := rapid.OneOf(set, join(1, 6, plain), join(1, 4, rapid.OneOf(plain, set))).
		Filter(func(s string) bool { return !strings.Contains(s, "/") || !gluedStars.MatchString(s) })

	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 1, 3).Draw(t, "lines")
		s.write("p/.gitignore", strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")))
		fold := rapid.Bool().Draw(t, "ignoreCase")
		s.write("p/.git/config", "[core]ignoreCase="+strconv.FormatBool(fold))
		want, ignore, patterns := s.gitIgnores("p", paths), s.open("p").Ignore(nil), ParsePatterns(lines)
		for _, p := range paths {
			if ignore.Ignored(p, false) != want[p] {
				t.Fatalf("Ignored(%q) is not %v", p, want[p])
			}
			matched := patterns.Match(p, false)
			for dir := path.Dir(p); dir != "."; dir = path.Dir(dir) {
				if matched && !patterns.MayMatchBeneath(dir) {
					t.Fatalf("a walk would prune %q and miss %q", dir, p)
				}
				matched = matched || patterns.Match(dir, true)
			}
			if !fold && matched != want[p] {
				t.Fatalf("Match of %q or a parent is not %v", p, want[p])
			}
		}
	})
}

func TestMayMatchBeneathPrunes(t *testing.T) {
	p := ParsePatterns([]string{"secrets/**", "/a/b.txt", "k*/x/", "!anywhere", "# comment"})
	for dir, want := range map[string]bool{
		"": true, "secrets": true, "secrets/x/y": true, "a": true, "keys": true,
		"src": false, "src/secrets": false, "a/b.txt": false, "a/c": false, "keys/x": false,
	} {
		if p.MayMatchBeneath(dir) != want {
			t.Errorf("MayMatchBeneath(%q) is not %v", dir, want)
		}
	}
	if !ParsePatterns([]string{".env*"}).MayMatchBeneath("a/b") || (Patterns{}).MayMatchBeneath("") {
		t.Error("an unanchored pattern reaches everywhere, and none reaches nowhere")
	}
}

// A matcher that tried every split would never finish these.
func TestPatternsDoNotBlowUp(t *testing.T) {
	p := ParsePatterns([]string{strings.Repeat("*a", 100) + "b", strings.Repeat("**/a/", 100) + "b", "[" + strings.Repeat("[:", 1<<19) + "x]"})
	for _, path := range []string{strings.Repeat("a", 250), strings.Repeat("a/", 500)} {
		if p.Match(path+"c", false) || !p.Match(path+"b", false) {
			t.Errorf("wrong answer for %.10q...", path)
		}
	}
}

func TestAnyCaseTakesAnyFormOfAnAccent(t *testing.T) {
	forms := []string{"contrase\u00f1as", "contrasen\u0303as", "CONTRASE\u00d1AS", "CONTRASEN\u0303AS"}
	for _, pattern := range forms {
		p := ParseInAnyCase([]string{pattern + "/key"})
		for _, name := range forms {
			if !p.MayMatchBeneath(name) || !p.Match(name+"/key", false) {
				t.Errorf("%+q does not match %+q", pattern, name)
			}
		}
		if p.Match("contrasenas/key", false) {
			t.Errorf("%+q matches a name with no accent", pattern)
		}
	}
}
