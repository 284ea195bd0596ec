package rego

import (
	"fmt"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/guard/policy"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

func files(bodies ...string) (policies []profile.Policy) {
	for i, body := range bodies {
		policies = append(policies, profile.Policy{Path: fmt.Sprintf("/p/%d.rego", i), Source: "package draftbox\n" + body})
	}
	return policies
}

func TestJudge(t *testing.T) {
	const asks = `ask contains sprintf("port %d", [input.connection.port]) if input.connection.port != 443`
	input := Input{Kind: KindConnection, Connection: &Connection{Host: "db.test", Port: 5432}}
	for _, c := range []struct {
		bodies    []string
		effect    policy.Effect
		rule, why string
	}{
		{nil, policy.Allow, "", ""},
		{[]string{`deny contains "x" if input.command.program == "rm"`}, policy.Allow, "", ""},
		{[]string{asks}, policy.Ask, "policy 0.rego", "port 5432"},
		{[]string{asks, asks + "\ndeny contains \"b\"\ndeny contains \"a\""}, policy.Deny, "policy 1.rego", "a; b"},
		{[]string{"deny contains n if some n in numbers.range(1, 7)"}, policy.Deny, "policy 0.rego", "5; and 2 more"},
		{[]string{"ok := true\nask contains 1 if false", "default ok := false\ndeny contains \"no\" if not ok"}, policy.Deny, "policy 1.rego", "no"},
		{[]string{`ask contains "x" if to_number(input.connection.host) > 1`}, policy.Deny, "policy 0.rego", "the policy failed"},
		{[]string{"deny {"}, policy.Deny, "policy 0.rego", "the policy failed"},
		{
			[]string{"r := numbers.range(1, 2000)\nask contains 1 if { some a in r; some b in r; some c in r; a + b + c < 0 }"},
			policy.Deny, "policy 0.rego", "longer than 2s",
		},
	} {
		if v := new(Engine).Judge(t.Context(), files(c.bodies...), input); v.Effect != c.effect || v.Rule != c.rule || !strings.Contains(v.Why, c.why) {
			t.Errorf("%q: %+v", c.bodies, v)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for body, want := range map[string]string{
		"\ndeny contains x if {":                                   ":3: ",
		"deny contains x if true":                                  ":2: var x is unsafe",
		"deny if true":                                             ":2: deny is a set of reasons",
		"denied contains 1":                                        "no rule named deny or ask",
		"deny contains input.comand.program":                       ":2: undefined ref: input.comand",
		`deny contains 1 if input.connection.port == "22"`:         ":2: match error",
		`deny contains 1 if input.kind == "exec"`:                  `:2: input.kind is never "exec"`,
		`deny contains http.send({})`:                              "undefined function http.send",
		`deny contains net.lookup_ip_addr(1)`:                      "undefined function net.lookup_ip_addr",
		"deny contains opa.runtime()":                              "undefined function opa.runtime",
		"deny contains json.match_schema({}, {})":                  "undefined function json.match_schema",
		"deny contains 1 if { count([]) with count as http.send }": ":2: ",
	} {
		if err := new(Engine).Check(files(body)[0]); err == nil || !strings.HasPrefix(err.Error(), "/p/0.rego:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", body, err, want)
		}
	}
	for _, source := range []string{"", "# nothing", "package other\ndeny contains 1"} {
		if err := new(Engine).Check(profile.Policy{Path: "p.rego", Source: source}); err == nil || !strings.HasPrefix(err.Error(), "p.rego:1: ") {
			t.Errorf("%q: %v", source, err)
		}
	}
}

func TestWhichPoliciesJudgeCommands(t *testing.T) {
	for body, want := range map[string]bool{
		`deny contains 1 if { input.kind == "mount"; input.mount.mode == "rw" }`:                  false,
		"deny contains 1 if input.kind == \"mount\"\nask contains 1 if input.kind == \"command\"": true,
		`deny contains 1 if not input.kind == "mount"`:                                            true,
		`deny contains 1 if input.kind != "mount"`:                                                true,
		`deny contains 1 if { input.kind == "mount" with input.kind as "mount" }`:                 true,
		"deny {": true,
	} {
		if got := new(Engine).Judges(files(body), KindCommand); got != want {
			t.Errorf("%s: %v", body, got)
		}
	}
}
