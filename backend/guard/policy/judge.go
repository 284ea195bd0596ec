package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A line with a longer grant than this, or with more, can only be approved once.
const maxGrant, maxGrants = 200, 32

// judgement is the work on one [Command].
type judgement struct {
	rules   *Rules
	command Command
	granted []rule
	// decision is the strictest so far. Among equals the first stands.
	decision Decision
	// unvetted is set by a part that starts what is not known here.
	unvetted bool
	// ungrantable is set by a part that asks, and that no grant could name.
	ungrantable bool
	// programs is the answer of [Programs].
	programs [][]word
	// These count commands, bytes of script and levels of nesting.
	parts, parsed, depth int
}

// scope is what the commands before one have done to it.
type scope struct {
	place
	// steered is an assignment that can change which code runs, or "".
	steered   string
	functions set
}

// Judge decides about a command. A shell's script, and what a program such as
// env or xargs would start, are judged part by part, and the strictest wins.
func (r *Rules) Judge(c Command) Decision {
	j := r.judge(c)
	d := j.decision
	if d.Rule == "" {
		d.Rule, d.Why, d.Command = RuleDefault, "it starts no program that needs a rule", Quote(c.Argv)
	}
	if d.Effect != Ask || j.ungrantable {
		d.Grants = nil
	}
	d.Vetted = d.Effect == Allow && (!j.unvetted || c.Exec && c.Vetted)
	return d
}

// Programs returns c's own argv, and that of each program in it whose words
// are all known. The others can be judged only as they start.
func Programs(c Command) (programs [][]string) {
	for _, argv := range new(Rules).judge(c).programs {
		texts := make([]string, len(argv))
		for i, w := range argv {
			texts[i] = w.text
		}
		programs = append(programs, texts)
	}
	return programs
}

func (r *Rules) judge(c Command) *judgement {
	j := &judgement{rules: r, command: c}
	for _, text := range c.Granted {
		if strings.TrimSpace(text) != "" {
			j.granted = append(j.granted, newRule(text, "a person has allowed it"))
		}
	}
	if len(c.Argv) == 0 {
		j.note(Deny, RuleDefault, "the command is empty", nil)
		return j
	}
	j.run(&scope{place: placeOf(c)}, literals(c.Argv))
	return j
}

// WholeGrant returns the grant that names every word of a command, or "" if none can.
func WholeGrant(argv []string) string {
	if grant := Quote(argv); len(grant) <= maxGrant && grant == strings.Join(strings.Fields(grant), " ") {
		return grant
	}
	return ""
}

// note records what one part came to.
func (j *judgement) note(effect Effect, rule, why string, argv []word, grants ...string) {
	d := &j.decision
	if d.Rule == "" || effect > d.Effect {
		d.Effect, d.Rule, d.Why, d.Command = effect, rule, why, quote(argv)
	}
	if effect != Ask {
		return
	}
	j.ungrantable = j.ungrantable || len(grants) == 0
	for _, grant := range grants {
		if grant == "" || len(grant) > maxGrant || len(d.Grants) == maxGrants || strings.ContainsFunc(grant, unicode.IsControl) {
			j.ungrantable = true
		} else if !slices.Contains(d.Grants, grant) {
			d.Grants = append(d.Grants, grant)
		}
	}
}

// matches are the rules that could hold a command up.
type matches struct {
	deny, ask, cautions []rule
	// unsure says that one more may match once the shell has filled in a word.
	unsure bool
}

func (j *judgement) match(s *scope, argv []word) (m matches) {
	wiped := s.wiped(argv, j.command.Visible)
	all := readings(argv)
	caught := func(set ruleSet) (rules []rule) {
		for _, r := range set["rm"] {
			if slices.Contains(wiped, r.text) {
				rules = append(rules, r)
			}
		}
		for _, c := range all {
			for _, r := range set[c.name] {
				if r.wipes() {
					continue
				}
				sure, unsure := r.catches(c)
				if m.unsure = m.unsure || unsure; sure {
					rules = append(rules, r)
				}
			}
		}
		return rules
	}
	deny, ask, cautions := caught(j.rules.deny), caught(j.rules.ask), caught(j.rules.cautions)
	return matches{deny, ask, cautions, m.unsure}
}

// lifter returns one of by that is at least as exact as r, and allows the command.
func lifter(by []rule, r rule, at place, argv []word) (rule, bool) {
	i := slices.IndexFunc(by, func(l rule) bool { return l.text == r.text || !r.wipes() && l.within(r) && l.permits(at, argv) })
	if i < 0 {
		return rule{}, false
	}
	return by[i], true
}

// opens is false for an ask rule that only narrows an allow rule, as a project's does.
func (rules *Rules) opens(ask rule) bool {
	return !slices.ContainsFunc(rules.allow[path.Base(ask.words[0])], func(allow rule) bool { return ask.text == allow.text || ask.within(allow) })
}

// program judges one program by itself. One that is free needs no rule to allow it.
func (j *judgement) program(s *scope, argv []word, free bool) {
	j.parts++
	m := j.match(s, argv)
	if len(m.deny) > 0 {
		j.note(Deny, m.deny[0].text, m.deny[0].why, argv)
		return
	}
	j.unvetted = j.unvetted || m.unsure || !argv[0].known || s.steered != ""
	free = free || j.command.Exec && j.command.Vetted

	allows := j.rules.allow[path.Base(argv[0].text)]
	listed := slices.IndexFunc(allows, func(r rule) bool { return r.permits(s.place, argv) })
	if m.unsure {
		listed = -1
	}
	// A question would be more than a profile that denies the unlisted permits.
	mayAsk := free || listed >= 0 || j.rules.fallback != Deny || slices.ContainsFunc(m.ask, j.rules.opens)
	var asks []rule
	for _, caution := range m.cautions {
		if _, lifted := lifter(j.rules.allow[caution.words[0]], caution, s.place, argv); !lifted {
			asks = append(asks, caution)
		}
	}
	switch asks = append(m.ask, asks...); {
	case mayAsk && len(asks) > 0:
		j.askAbout(s, argv, asks)
	case free:
	case listed >= 0 && (s.steered == "" || j.rules.fallback == Allow):
		j.note(Allow, allows[listed].text, allows[listed].why, argv)
	case listed >= 0:
		name, _, _ := strings.Cut(s.steered, "=")
		j.unlisted(s, argv, Ask, RuleEnvironment, name+" is set, which can change what an allowed command runs")
	case m.unsure || !argv[0].known:
		j.unlisted(s, argv, j.rules.fallback, RuleDefault, "what it runs is not known until it starts")
	default:
		j.unlisted(s, argv, j.rules.fallback, RuleDefault, [...]string{
			Allow: "no rule is against it",
			Ask:   "the profile asks about the commands that it does not list",
			Deny:  "the profile denies the commands that it does not list",
		}[j.rules.fallback])
	}
}

func (j *judgement) askAbout(s *scope, argv []word, asks []rule) {
	for _, r := range asks {
		if grant, ok := lifter(j.granted, r, s.place, argv); ok {
			j.note(Allow, grant.text, grant.why, argv)
		} else {
			j.note(Ask, r.text, r.why, argv, r.text)
		}
	}
}

var subcommandPattern = regexp.MustCompile(`^-{0,2}[a-z][a-z0-9:_-]*$`)

// unlisted settles a command on which no rule of the profile has the last word.
func (j *judgement) unlisted(s *scope, argv []word, effect Effect, name, why string) {
	if effect != Ask {
		j.note(effect, name, why, argv)
		return
	}
	grant := s.program(argv[0])
	if args := subcommand(argv); hasSubcommands[grant] && len(args) > 0 && subcommandPattern.MatchString(args[0].text) {
		grant += " " + args[0].text
	}
	grant = strings.Join(strings.Fields(s.steered+" "+grant), " ")
	for _, g := range j.granted {
		if g.text == grant || s.steered == "" && g.permits(s.place, argv) {
			j.note(Allow, g.text, g.why, argv)
			return
		}
	}
	if s.steered != "" {
		argv = append([]word{{text: s.steered}}, argv...)
	}
	j.note(Ask, name, why, argv, grant)
}
