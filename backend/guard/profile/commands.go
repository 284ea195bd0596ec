package profile

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"
)

const maxReason = 500

// Commands are guard rails. A rule is the first words of a command. A
// sandbox's config holds their JSON, which is so part of the database's format.
type Commands struct {
	Allow   []string `json:"allow,omitempty"`
	Ask     []string `json:"ask,omitempty"`
	Deny    []string `json:"deny,omitempty"`
	Default string   `json:"default,omitempty"` // "allow", "ask" or "deny"; empty when not set.
	// Reasons holds those that were given, by [ReasonKey].
	Reasons map[string]string `json:"reasons,omitempty"`
	// Cautious puts the [Cautions] in force.
	Cautious bool `json:"cautious,omitempty"`
}

// ReasonKey names a rule of the list "allow", "ask" or "deny".
func ReasonKey(list, rule string) string { return list + ": " + rule }

// Explicit reports whether there is more to c than the built-in cautions.
func (c Commands) Explicit() bool {
	return len(c.Allow)+len(c.Ask)+len(c.Deny) > 0 || cmp.Or(c.Default, "allow") != "allow"
}

func (c Commands) clone() *Commands {
	c.Allow, c.Ask, c.Deny, c.Reasons = slices.Clone(c.Allow), slices.Clone(c.Ask), slices.Clone(c.Deny), maps.Clone(c.Reasons)
	return &c
}

func (d *document) commands(f field) {
	var c Commands
	d.walk(f, d.noting(handlers{
		"allow":   func(f field) { c.Allow = d.rules(f, "allow", &c) },
		"ask":     func(f field) { c.Ask = d.rules(f, "ask", &c) },
		"deny":    func(f field) { c.Deny = d.rules(f, "deny", &c) },
		"default": into(&d.report, &c.Default, decisions.parse),
	}))
	d.own.Commands = &c
}

// rules returns one of the lists, and gives c its reasons.
func (d *document) rules(f field, list string, c *Commands) (rules []string) {
	for _, item := range d.elements(f) {
		rule, reason := d.rule(item)
		rules = append(rules, rule)
		c.addReason(ReasonKey(list, rule), reason)
	}
	return rules
}

func (d *document) rule(f field) (rule, reason string) {
	r := &d.report
	if f.kind != kindMap {
		return scalar(r, f, parseRule), ""
	}
	var named bool
	d.walk(f, handlers{
		"command": func(f field) { rule, named = scalar(r, f, parseRule), true },
		"reason":  into(r, &reason, parseReason),
	})
	if !named {
		d.addf(f.line, "%s: a rule needs a command; write {command: git push, reason: it reaches the team}", f.name)
	}
	return rule, reason
}

func parseReason(s string) (string, error) {
	if utf8.RuneCountInString(s) > maxReason {
		return "", badValue("the reason is longer than %d characters", maxReason).Hintf("shorten it")
	}
	return parseLabel(s)
}

func (c *Commands) addReason(key, reason string) {
	if reason == "" {
		return
	}
	if c.Reasons == nil {
		c.Reasons = map[string]string{}
	}
	c.Reasons[key] = reason
}

// restrictions returns the rules of c that narrow base, with their reasons.
func (c Commands) restrictions(base Commands) Commands {
	kept := Commands{Ask: stricterAsks(base, c.Ask), Deny: c.Deny}
	for list, rules := range map[string][]string{"ask": kept.Ask, "deny": kept.Deny} {
		for _, rule := range rules {
			// What the profile says of its own rule is not for a project to reword.
			if key := ReasonKey(list, rule); base.Reasons[key] == "" && c.Reasons[key] != "" && !isCaution(rule) {
				kept.addReason(key, "the project's "+ProjectFile+" says: "+c.Reasons[key])
			}
		}
	}
	return kept
}

func isCaution(rule string) bool {
	return slices.ContainsFunc(Cautions(), func(c Caution) bool { return c.Rule == rule })
}
