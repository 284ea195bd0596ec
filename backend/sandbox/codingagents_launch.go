package sandbox

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/preset"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
)

const warnNotBrought = "not_brought"

const (
	// lookAround prints the home, the draft's root, the workdir, whether the pattern $2 matches in the home, and whether $3 is a program there.
	lookAround = `root=$(pwd -P); dir=$(cd -- "$1" 2>/dev/null && pwd -P); cd || exit
test -x "$3" && installed=yes
set -- ${2:-.}; test -e "$1" && history=yes
printf '%s\0%s\0%s\0%s\0%s' "$HOME" "$root" "${dir:-$root}" "$history" "$installed"`
	readOwn = `cd && if test -f "$1"; then head -c 4194304 -- "$1"; fi`
	unpack  = `cd && tar -xof -`
)

// launch is one start of a coding agent.
type launch struct {
	preset  preset.Preset
	program string
	// brought is nil unless it is the first. Left names what was not brought.
	brought preset.Home
	left    []string
}

func (s *Service) presetUser(hostEnv []api.Text) preset.User {
	if len(hostEnv) == 0 {
		return preset.User{Env: os.Environ(), Private: s.private}
	}
	return preset.User{Env: api.Strings(hostEnv), Private: s.private}
}

// runAgent needs the agent's turn, and a sandbox that is running.
func (s *Service) runAgent(ctx context.Context, caller auth.Caller, b *box, l launch, request api.ResumeAgent) error {
	r, p := b.row(), l.preset
	installed := path.Join(".local/bin", p.Program.Name)
	answer, err := s.ask(ctx, b, nil, lookAround, cmp.Or(r.startDir(api.CreateRun{}), "."), p.Resume.History, installed)
	if err != nil {
		return err
	}
	seen := append(strings.SplitN(answer, "\x00", 5), "", "", "", "")
	if l.program == "" && seen[4] == "" {
		return api.Errorf(api.CodeNotFound, "%s is not at ~/%s in sandbox %s", p.Title, installed, r.Name).
			Hintf("Install it there. A template has it if `draftbox agent %s` installed it in the template's sandbox.", p.Name)
	}
	home, root, workdir, resume := seen[0], seen[1], seen[2], l.brought == nil && seen[3] != ""
	shadowed, err := s.settleAgent(ctx, b, l, home, map[string]string{"project": root, "workdir": workdir})
	if err != nil {
		return err
	}
	args := api.Strings(request.Args)
	argv := append([]string{cmp.Or(l.program, path.Join(home, installed))}, p.Argv(args, resume)...)
	result, err := s.CreateRun(ctx, caller, r.ID, api.CreateRun{
		Command: api.Texts(argv), Env: request.Env, Rows: request.Rows, Cols: request.Cols,
		TTY: !request.Pipes, Stdin: !request.Pipes || request.Stdin, Attach: request.Pipes,
	})
	if err != nil {
		return err
	}
	run, err := s.findRun(caller, auth.Work, result.ID)
	if err != nil {
		return err
	}
	agent := &codingAgent{
		CodingAgent: api.CodingAgent{Preset: p.Name, Status: api.AgentWorking, Since: time.Now().UTC(), Run: result.ID},
		Program:     api.Text(l.program), Quiet: p.Quiet, Prompts: !request.Pipes && p.Prompts(args),
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.boxByID(r.ID) != b {
		return errNoSandbox(r.Name)
	}
	err = s.save(b, update{event: r.eventAbout(api.EventAgentWorking, p.Name), edit: func(r *record) {
		r.Agent, r.Warnings = agent, slices.Clip(r.Warnings)
		if len(l.left) > 0 {
			r.addWarning(warnNotBrought, "Copy in what it needs with `draftbox cp`.", "of your settings for %s, these were left out: %s", p.Title, phrase.SomeOf(l.left))
		}
		if len(shadowed) > 0 && l.brought != nil {
			r.addWarning(warnNotBrought, "The agent may ask questions of its own.", "these were not written for %s, since the draft or a mount lies there: %s", p.Title, phrase.SomeOf(shadowed))
		}
	}})
	b.agent.run.Store(run)
	if err == nil {
		s.spawn(func() { s.followAgent(b, *agent, run) })
	}
	return err
}

// settleAgent writes the agent's files into the sandbox's home, and returns those that would have landed elsewhere.
func (s *Service) settleAgent(ctx context.Context, b *box, l launch, home string, vars map[string]string) (shadowed []string, err error) {
	r, files := b.row(), l.brought
	if files == nil {
		// A fork has another name and other placeholders, and a restore may have taken the files back.
		files = preset.Home{}
		for _, f := range l.preset.Files {
			if _, read := files[f.Path]; !read {
				text, err := s.ask(ctx, b, nil, readOwn, f.Path)
				if err != nil {
					return nil, err
				}
				files[f.Path] = preset.Content{Data: []byte(text)}
			}
		}
	}
	place := preset.Place{Briefing: preset.Briefing{Sandbox: r.api(), Hide: r.Hide}, Vars: vars, Keys: map[string]map[string]string{}}
	for _, g := range r.Secrets {
		if !g.real() {
			place.Keys[g.Name] = s.keyVars(ctx, l.preset, g)
		}
	}
	if err := l.preset.Settle(files, place); err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(at string, content preset.Content) bool {
		target := path.Join(home, at)
		under := func(dir string) bool { return target == dir || strings.HasPrefix(target, dir+"/") }
		if under(vars["project"]) || slices.ContainsFunc(r.Mounts, func(m api.Mount) bool { return under(string(m.Guest)) }) {
			shadowed = append(shadowed, at)
			return true
		}
		return l.brought == nil && len(content.Data) == 0
	})
	if slices.Sort(shadowed); len(files) == 0 {
		return shadowed, nil
	}
	archive, err := files.Archive()
	if err == nil {
		_, err = s.ask(ctx, b, archive, unpack)
	}
	if api.IsCode(err, codeScriptFailed) {
		err = api.Errorf(api.CodeUnavailable, "cannot write the settings of %s: %v", l.preset.Title, err).Hintf("The sandbox needs sh and tar, and room on its disk.")
	}
	return shadowed, err
}
