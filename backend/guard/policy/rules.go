package policy

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

// The names that a [Decision] has where no rule of the profile fired.
const (
	RuleDefault     = "default"
	RuleEnvironment = "environment"
	RuleLimit       = "limit"
)

// Rules are a profile's command rules, ready to judge. They never change.
type Rules struct {
	allow, ask, deny, cautions ruleSet
	fallback                   Effect
}

// ruleSet holds rules by the last part of their program's path.
type ruleSet map[string][]rule

func (s ruleSet) add(text, why string) {
	r := newRule(text, why)
	name := path.Base(r.words[0])
	s[name] = append(s[name], r)
}

var cautions = sync.OnceValue(func() ruleSet {
	set := ruleSet{}
	for _, c := range profile.Cautions() {
		set.add(c.Rule, c.Why)
	}
	return set
})

// Compile prepares a profile's rules.
func Compile(c profile.Commands) (*Rules, error) {
	rules := &Rules{allow: ruleSet{}, ask: ruleSet{}, deny: ruleSet{}}
	fallback := slices.Index([]string{"allow", "ask", "deny"}, cmp.Or(c.Default, "allow"))
	if fallback < 0 {
		return nil, fmt.Errorf("%q is not a default for commands", c.Default)
	}
	rules.fallback = Effect(fallback)
	for _, list := range []struct {
		effect Effect
		texts  []string
		set    ruleSet
		why    string
	}{
		{Allow, c.Allow, rules.allow, "the profile allows it"},
		{Ask, c.Ask, rules.ask, "the profile asks about it"},
		{Deny, c.Deny, rules.deny, "the profile denies it"},
	} {
		for _, text := range list.texts {
			if strings.TrimSpace(text) == "" {
				return nil, fmt.Errorf("commands.%s has an empty rule", list.effect)
			}
			list.set.add(text, cmp.Or(c.Reasons[profile.ReasonKey(list.effect.String(), text)], list.why))
		}
	}
	if c.Cautious {
		rules.cautions = cautions()
	}
	return rules, nil
}

// Gate says which programs must be judged as they start: all of them, or else
// at least those that a rule could ask about or deny.
func (r *Rules) Gate() (all bool, watches []Watch) {
	if len(r.ask)+len(r.deny) == 0 && r.cautions != nil {
		return r.fallback != Allow, slices.Clone(cautionWatches())
	}
	return r.fallback != Allow, watchesOf(r.deny, r.ask, r.cautions)
}

// cautionWatches is worked out once, since most sandboxes have no others.
var cautionWatches = sync.OnceValue(func() []Watch { return watchesOf(cautions()) })

func watchesOf(sets ...ruleSet) (watches []Watch) {
	found := map[string]Watch{}
	for _, set := range sets {
		for _, rules := range set {
			for _, r := range rules {
				for _, w := range r.watches() {
					found[w.Program+"/"+strings.Join(w.Words, " ")] = w
				}
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		watches = append(watches, found[key])
	}
	return watches
}

// watches cannot go by options, which have many spellings.
func (r rule) watches() []Watch {
	name := path.Base(r.words[0])
	var watches []Watch
	switch {
	case r.wipes():
		watches = []Watch{{Program: "rm"}, {Program: "find", Words: []string{"-delete"}}}
	case len(r.operands) > 0:
		// Any program, so that no alias or interpreter need be listed.
		watches = []Watch{{Words: r.operands}}
		if name == "git" {
			watches = append(watches, Watch{Program: "git-" + r.operands[0], Words: r.operands[1:]})
		}
	default:
		watches = []Watch{{Program: name}}
		for alias, meant := range aliases {
			if meant == name {
				watches = append(watches, Watch{Program: alias})
			}
		}
		for interpreter := range interpreters {
			watches = append(watches, Watch{Program: interpreter})
		}
	}
	return watches
}
