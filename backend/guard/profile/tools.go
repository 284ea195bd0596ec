package profile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const maxToolPattern = 200

// Tools say which tools of MCP servers a sandbox reaches. A sandbox's config
// holds their JSON, which is so part of the database's format.
type Tools api.ToolRules

// Any reports whether a tool could be in reach.
func (t Tools) Any() bool { return len(t.Allow)+len(t.Ask) > 0 }

// API returns nil where there is no rule.
func (t Tools) API() *api.ToolRules {
	if !t.Any() && len(t.Deny) == 0 {
		return nil
	}
	return (*api.ToolRules)(&t)
}

// Judge returns the strictest list with a pattern that matches SERVER.TOOL, and that pattern. With none, it is "deny" and "".
func (t Tools) Judge(name string) (list, pattern string) {
	for i, patterns := range [][]string{t.Deny, t.Ask, t.Allow} {
		if at := slices.IndexFunc(patterns, func(p string) bool { return ToolCovers(p, name) }); at >= 0 {
			return [...]string{"deny", "ask", "allow"}[i], patterns[at]
		}
	}
	return "deny", ""
}

// With adds a pattern, which may have "allow:", "ask:" or "deny:" before it.
func (t Tools) With(entry string) (Tools, error) {
	var more Tools
	list := &more.Allow
	before, rest, _ := strings.Cut(entry, ":")
	if named := (map[string]*[]string{"allow": &more.Allow, "ask": &more.Ask, "deny": &more.Deny})[strings.ToLower(strings.TrimSpace(before))]; named != nil && before != entry {
		list, entry = named, rest
	}
	pattern, err := ParseToolPattern(entry)
	if err != nil {
		return t, err
	}
	*list = []string{pattern}
	return t.extend(more), nil
}

func (t Tools) extend(more Tools) Tools {
	return Tools{Allow: union(t.Allow, more.Allow), Ask: union(t.Ask, more.Ask), Deny: union(t.Deny, more.Deny)}
}

// narrow takes the restrictions of by. A question about what t does not allow would widen it.
func (t Tools) narrow(by Tools) Tools {
	kept := Tools{Deny: by.Deny}
	for _, ask := range by.Ask {
		for _, allowed := range t.Allow {
			if ToolCovers(allowed, ask) {
				kept.Ask = append(kept.Ask, ask)
			} else if toolsOverlap(allowed, ask) {
				kept.Ask = append(kept.Ask, allowed)
			}
		}
	}
	return t.extend(kept)
}

// ParseToolPattern returns SERVER.TOOL. A server's name alone stands for all its tools.
func ParseToolPattern(s string) (string, error) {
	server, tool, named := strings.Cut(strings.TrimSpace(s), ".")
	if server = strings.ToLower(server); !named {
		tool = "*"
	}
	if server == "" || tool == "" || len(s) > maxToolPattern || !utf8.ValidString(tool) || strings.Trim(server, "abcdefghijklmnopqrstuvwxyz0123456789_-*") != "" ||
		strings.ContainsFunc(tool, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
		return "", badValue("%s is not a tool", quote(s)).Hintf("write SERVER or SERVER.TOOL, with * for any characters, such as github.get_*")
	}
	return server + "." + tool, nil
}

// ToolCovers reports whether a pattern matches a name, or all that another pattern does. Case does not matter.
func ToolCovers(wide, narrow string) bool { return byParts(wide, narrow, starsMatch) }

func toolsOverlap(a, b string) bool {
	return byParts(a, b, func(a, b string) bool {
		if !strings.Contains(a, "*") || !strings.Contains(b, "*") {
			return starsMatch(a, b) || starsMatch(b, a)
		}
		// Whatever lies between their stars, one name can hold it all.
		startA, _, _ := strings.Cut(a, "*")
		startB, _, _ := strings.Cut(b, "*")
		endA, endB := a[strings.LastIndex(a, "*")+1:], b[strings.LastIndex(b, "*")+1:]
		return (strings.HasPrefix(startA, startB) || strings.HasPrefix(startB, startA)) && (strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
	})
}

// byParts keeps a star from reaching out of the server's name into the tool's.
func byParts(a, b string, test func(a, b string) bool) bool {
	serverA, toolA, _ := strings.Cut(strings.ToLower(a), ".")
	serverB, toolB, _ := strings.Cut(strings.ToLower(b), ".")
	return test(serverA, serverB) && test(toolA, toolB)
}

func starsMatch(pattern, text string) bool {
	pieces := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, pieces[0])
	if len(pieces) == 1 {
		return ok && text == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, pieces[len(pieces)-1])
}

func (d *document) tools(f field) {
	r, t := &d.report, &d.own.Tools
	if f.kind == kindList {
		intoList(r, &t.Allow, ParseToolPattern)(f)
		return
	}
	d.walk(f, handlers{
		"allow": intoList(r, &t.Allow, ParseToolPattern),
		"ask":   intoList(r, &t.Ask, ParseToolPattern),
		"deny":  intoList(r, &t.Deny, ParseToolPattern),
	})
}

func (w *widenings) tools(t, ceiling Tools) {
	reached, held := slices.Concat(t.Allow, t.Ask), slices.Concat(t.Ask, t.Deny)
	for _, pattern := range t.Allow {
		if !covered(pattern, ceiling.Allow, ToolCovers) && (!covered(pattern, held, ToolCovers) || !covered(pattern, ceiling.Ask, ToolCovers)) {
			w.addf("tools.allow has %s", pattern)
		}
	}
	for _, pattern := range t.Ask {
		if !covered(pattern, slices.Concat(ceiling.Allow, ceiling.Ask), ToolCovers) {
			w.addf("tools.ask has %s", pattern)
		}
	}
	// A restriction is needed only where it bears on what t reaches.
	require := func(list string, restrictions, on, by []string) {
		for _, pattern := range restrictions {
			bears := func(open string) bool { return toolsOverlap(open, pattern) && !covered(open, by, ToolCovers) }
			if slices.ContainsFunc(on, bears) && !covered(pattern, by, ToolCovers) {
				w.addf("tools.%s lacks %s", list, pattern)
			}
		}
	}
	require("ask", ceiling.Ask, t.Allow, held)
	require("deny", ceiling.Deny, reached, t.Deny)
}
