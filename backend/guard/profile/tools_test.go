package profile

import (
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestTheStrictestToolPatternWins(t *testing.T) {
	tools := mustLoad(t, "tools:\r\n  allow: [GitHub, ' *.get_* ', a*.x]\r\n  ask: [github.*issue*]\r\n  deny: [github.Delete*]").Tools
	for name, want := range map[string]string{
		"github.list": "allow", "github.new_issue": "ask", "github.delete_issue": "deny", "github.odd name.*": "allow",
		"other.get_x": "allow", "other.forget_x": "deny", "github2.list": "deny", "ab.x": "allow", "ab.c.x": "deny",
	} {
		if list, _ := tools.Judge(name); list != want {
			t.Errorf("%s: %s, want %s", name, list, want)
		}
	}
	equal(t, mustLoad(t, "tools: [a, b.c]").Tools, Tools{Allow: []string{"a.*", "b.c"}})
	equal(t, named(t, "dev").Tools, Tools{})
	for _, bad := range []string{"tools: a", "tools: [a.]", "tools: [.a]", "tools: ['a b']", "tools: ['a.b c']", "tools: ['ask:a']", "tools: {alow: [a]}"} {
		_, err := load(t, bad)
		wantError(t, err, api.CodeInvalidProfile, ":1:")
	}
	flagged, err := Tools{}.With(" Ask: a.b:c")
	check(t, err)
	equal(t, flagged, Tools{Ask: []string{"a.b:c"}})
}

func TestToolsStayWithinTheCeiling(t *testing.T) {
	ceiling := mustLoad(t, "tools: {allow: [a, b.get*], ask: [a.put*, c], deny: [a.*_all]}")
	check(t, ceiling.Within(ceiling))
	for tools, lacks := range map[string]string{
		"[]": "", "[a.get, b.get_x*]": "", "{ask: [c.x, b.get]}": "", "{allow: [a.put], ask: [a.put]}": "", "{allow: [a.get*], deny: [a.*_all]}": "",
		"[b]": "tools.allow has b.*", "[c.x]": "tools.allow has c.x", "{ask: [d]}": "tools.ask has d.*", "['*']": "tools.allow has *.*",
		"[a.put_x]": "tools.ask lacks a.put*", "[a.get*]": "tools.deny lacks a.*_all", "{ask: [a.drop_all]}": "tools.deny lacks",
	} {
		if err := mustLoad(t, "tools: "+tools).Within(ceiling); lacks == "" {
			check(t, err)
		} else {
			wantError(t, err, api.CodeForbidden, lacks)
		}
	}
}

func TestAProjectsToolsNeedTrustAndOnlyNarrowAChosenProfile(t *testing.T) {
	dir, chosen := t.TempDir(), mustLoad(t, "tools: [a]")
	write(t, dir, ProjectFile, "tools: {allow: [b], ask: [c, a.put], deny: [a.drop]}")
	_, err := Library{}.ForProject(dir, &chosen, nil)
	wantError(t, err, api.CodeUntrusted, "tools needs your trust")
	p, err := Library{}.ForProject(dir, &chosen, func(string) bool { return true })
	check(t, err)
	equal(t, p.Tools, Tools{Allow: []string{"a.*"}, Ask: []string{"a.put"}, Deny: []string{"a.drop"}})
}
