package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/policy"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// maxCachedRules bounds the sets of rules that stay compiled.
const maxCachedRules = 64

// rulesCache holds compiled rules by their JSON, since most sandboxes have the same.
type rulesCache struct {
	mu       sync.Mutex
	compiled map[string]*policy.Rules
}

func (c *rulesCache) get(commands *profile.Commands) (*policy.Rules, error) {
	commands = cmp.Or(commands, new(profile.Commands))
	key, err := json.Marshal(commands)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if rules := c.compiled[string(key)]; rules != nil {
		return rules, nil
	}
	rules, err := policy.Compile(*commands)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalidProfile, "%v", err).Hintf("Mend `commands` in the profile.")
	}
	if c.compiled == nil || len(c.compiled) >= maxCachedRules {
		c.compiled = map[string]*policy.Rules{}
	}
	c.compiled[string(key)] = rules
	return rules, nil
}

// decideCommands needs the policies of r.
func (s *Service) decideCommands(caller auth.Caller, request api.CreateSandbox, p profile.Profile, guest wire.Hello, r *record) error {
	r.Commands, r.DryRun = p.Commands, request.DryRun
	if !guest.Gates && p.Commands != nil {
		if p.Commands.Explicit() {
			return errOldGuest("enforce command rules")
		}
		r.Commands = nil
		r.addWarning("no_command_rules", "Run `draftbox shutdown` once your runs have ended, and make the sandbox again.",
			"the running guest is older than the manager, so no command in this sandbox asks for approval")
	}
	return r.checkDryRun(caller)
}

func (r record) checkDryRun(caller auth.Caller) error {
	if r.DryRun {
		return caller.May(auth.LiftRules)
	}
	return nil
}

// gated reports whether a sandbox's commands are judged. The doctor's are not.
func (s *Service) gated(r record) bool {
	return (!r.Trial || r.RunsSetup) && (r.Commands != nil || s.regoJudgesCommands(r))
}

func (s *Service) gateSpec(r record) (gate wire.Gate, _ error) {
	if r.Commands == nil && !s.regoJudgesCommands(r) {
		return gate, nil
	}
	guest, err := s.helloOf(s.ctx, &r)
	if err != nil {
		return gate, err
	} else if !guest.Gates {
		return gate, errOldGuest("enforce command rules")
	}
	rules, err := s.rules.get(r.Commands)
	if err != nil {
		return gate, err
	}
	all, watches := rules.Gate()
	gate.All = all || s.regoJudgesCommands(r)
	for _, w := range watches {
		gate.Watches = append(gate.Watches, wire.Watch(w))
	}
	return gate, nil
}

// judged is a command, and what is known before the rules are put to it.
type judged struct {
	policy.Command
	// called is argv[0], where that names another program than the file does.
	called string
	// shell marks the user's shell, whose commands are judged as they start.
	shell bool
	// cut says that the last arguments are missing.
	cut bool
	// approved holds the grants of what a person has let this run or process do, once.
	approved []string
}

func (r record) commandOfRun(spec wire.RunSpec) judged {
	c := judged{Command: policy.Command{Argv: spec.Argv, Dir: spec.Dir, Root: r.draftPath()}, shell: len(spec.Argv) == 0}
	if !path.IsAbs(c.Dir) {
		c.Dir = path.Join(c.Root, c.Dir)
	}
	if c.shell {
		// Only a rule that names it can be against it.
		c.Argv, c.Exec, c.Vetted = []string{"bash"}, true, true
		for _, entry := range api.Strings(r.HostEnv) {
			if shell, ok := strings.CutPrefix(entry, "SHELL="); ok && shell != "" {
				c.Argv[0] = shell
			}
		}
	}
	return c
}

// systemPrograms are folders that no sandbox on the host image can write to.
var systemPrograms = []string{"/bin/", "/usr/bin/", "/usr/local/bin/", "/sbin/", "/usr/sbin/"}

// commandOfExec names a program by its file, which argv[0] need not.
func (r record) commandOfExec(e wire.Exec) judged {
	c := judged{cut: e.Cut, Command: policy.Command{
		Argv: []string{e.Path}, Dir: e.Dir, Root: r.draftPath(), Exec: true, Vetted: e.Vetted, Visible: e.Visible,
	}}
	dir, name := path.Split(e.Path)
	if dir == "" {
		c.Argv[0] = "./" + name
	} else if slices.Contains(systemPrograms, dir) {
		c.Argv[0] = name
	}
	if len(e.Argv) > 0 {
		if c.Argv = append(c.Argv, e.Argv[1:]...); path.Base(e.Argv[0]) != name {
			c.called = e.Argv[0]
		}
	}
	return c
}

// judgeCommand gives the word of the rules, the grants and the policies.
func (s *Service) judgeCommand(ctx context.Context, r record, c judged) policy.Decision {
	rules, err := s.rules.get(r.Commands)
	if err != nil {
		return policy.Decision{Effect: policy.Deny, Rule: policy.RuleDefault, Why: err.Error()}
	}
	c.Granted = slices.Concat(s.grantsFor(r, api.GrantCommand), c.approved)
	d := rules.Judge(c.Command)
	if c.called != "" {
		// One file can be many programs. The default has been put to it already.
		other := c.Command
		other.Argv, other.Vetted = append([]string{c.called}, c.Argv[1:]...), true
		if o := rules.Judge(other); o.Effect > d.Effect {
			d = o
		}
	}
	if c.cut && d.Effect == policy.Allow {
		d = policy.Decision{Effect: policy.Ask, Rule: policy.RuleLimit, Why: "its arguments are too long to be judged"}
	}
	d = s.regoCommand(ctx, r, c.Command, d)
	d.Vetted = d.Vetted && !c.shell
	return d
}

// gateRun judges a new run, and returns its command if the run must be held.
func (s *Service) gateRun(r record, spec *wire.RunSpec) (held *judged, denied bool) {
	if !s.gated(r) {
		spec.Ungated = true
		return nil, false
	}
	c := r.commandOfRun(*spec)
	d := s.judgeCommand(s.ctx, r, c)
	if spec.Vetted, spec.Held = d.Vetted, d.Effect != policy.Allow; !spec.Held {
		return nil, false
	}
	return &c, d.Effect == policy.Deny && !r.DryRun
}
