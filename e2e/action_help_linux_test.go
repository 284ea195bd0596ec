package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

const (
	actionDir = "../.github/actions/run"
	// actionToken is each of the runner's made-up tokens.
	actionToken = "made-up-runner-token-51c7"
)

type actionFile struct {
	Name, Description string
	Inputs            map[string]struct {
		Description, Default string
		Required             bool
	}
	Outputs map[string]struct{ Description, Value string }
	Runs    struct {
		Using string
		Steps []actionStep
	}
}

type actionStep struct {
	ID, Shell, Run string
	Env            map[string]string
}

func readAction(t *testing.T) (action actionFile) {
	t.Helper()
	if err := yaml.UnmarshalWithOptions(egressMust(os.ReadFile(actionDir+"/action.yml")), &action, yaml.Strict()); err != nil {
		t.Fatal(err)
	}
	return action
}

type actionInputs = map[string]string

// An actionJob does to action.yml what GitHub's runner would, in a world whose project is the checkout.
type actionJob struct {
	*harness.World
	t *testing.T
	actionFile
	temp string
}

// An actionEnd is what the runner makes of a use of the action.
type actionEnd struct {
	code    int
	log     string
	outputs map[string]string
	// commands are the workflow commands that it would obey, but for those that pause them.
	commands []string
}

func newActionJob(t *testing.T, w *harness.World) actionJob {
	j := actionJob{w, t, readAction(t), w.Mkdir(filepath.Join(w.Home, "_temp"))}
	action := filepath.Join(w.Home, "_actions/run")
	w.Copy(actionDir, action)
	for name, value := range map[string]string{
		"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": w.Project, "GITHUB_ACTION_PATH": action, "RUNNER_TEMP": j.temp,
		"GITHUB_TOKEN": actionToken, "ACTIONS_RUNTIME_TOKEN": actionToken, "ACTIONS_ID_TOKEN_REQUEST_TOKEN": actionToken,
	} {
		w.Setenv(name, value)
	}
	for _, name := range []string{"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"} {
		w.Setenv(name, w.Write(filepath.Join(j.temp, "_runner_file_commands", name), ""))
	}
	return j
}

var actionExpression = regexp.MustCompile(`^\$\{\{ (\S+) \}\}$`)

func (j actionJob) evaluate(expression string, known map[string]string) string {
	j.t.Helper()
	match := actionExpression.FindStringSubmatch(expression)
	if match == nil {
		j.t.Fatalf("%q is not one expression", expression)
	}
	return known[match[1]]
}

func (j actionJob) inputs(given actionInputs) map[string]string {
	j.t.Helper()
	known := map[string]string{}
	for name, input := range j.Inputs {
		known["inputs."+name] = input.Default
	}
	for name, value := range given {
		if _, ok := j.Inputs[name]; !ok {
			j.t.Fatalf("the action has no input %s", name)
		}
		known["inputs."+name] = value
	}
	return known
}

func (j actionJob) start(step actionStep, known map[string]string) *harness.Process {
	j.t.Helper()
	j.Write(j.Getenv("GITHUB_OUTPUT"), "")
	// Tests that run in a shell's background ignore SIGINT, and bash could then not trap it.
	command := j.Host("env", "--default-signal=INT", step.Shell, "--noprofile", "--norc", "-eo", "pipefail", j.Write(filepath.Join(j.temp, "step.sh"), step.Run))
	for name, expression := range step.Env {
		command.Env(name + "=" + j.evaluate(expression, known))
	}
	if step.ID == "find" {
		// It may have to compile.
		command.Within(projectsPatience)
	}
	return command.Stdin("").Start()
}

// use takes the action's steps up to the first that fails. meanwhile gets each step's process.
func (j actionJob) use(given actionInputs, meanwhile ...func(id string, p *harness.Process)) actionEnd {
	j.t.Helper()
	known, end := j.inputs(given), actionEnd{outputs: map[string]string{}}
	for _, step := range j.Runs.Steps {
		p := j.start(step, known)
		for _, do := range meanwhile {
			do(step.ID, p)
		}
		result := p.Wait()
		// The runner keeps no order between the streams, so no pause is sure to cover stderr.
		wantEqual(j.t, "stderr", result.Stderr, "")
		end.code, end.log, end.commands = result.Code, end.log+result.Stdout, append(end.commands, j.obeyed(result.Stdout)...)
		for line := range strings.Lines(j.Read(j.Getenv("GITHUB_OUTPUT"))) {
			name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
			known["steps."+step.ID+".outputs."+name] = value
		}
		if end.code != 0 {
			break
		}
	}
	for name, output := range j.Outputs {
		end.outputs[name] = j.evaluate(output.Value, known)
	}
	if left := egressMust(filepath.Glob(j.temp + "/draftbox-home.*")); len(left) > 0 {
		j.t.Errorf("%q is left", left)
	}
	return end
}

// obeyed reads a step's output as the runner does: a carriage return ends a line too, and the older form may start anywhere.
func (j actionJob) obeyed(log string) (commands []string) {
	j.t.Helper()
	var resume string
	for line := range strings.FieldsFuncSeq(log, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		token, pauses := strings.CutPrefix(line, "::stop-commands::")
		switch {
		case resume != "":
			if strings.HasPrefix(line, "::"+resume+"::") {
				resume = ""
			}
		case pauses && len(token) >= 32:
			resume = token
		case strings.HasPrefix(line, "::") || strings.Contains(line, "##["):
			commands = append(commands, line)
		}
	}
	if resume != "" {
		j.t.Errorf("workflow commands stay paused after\n%s", log)
	}
	return commands
}

// ends checks the exit code and parts of the log. A failure has one annotation, and no other command is given.
func (j actionJob) ends(end actionEnd, code int, inLog ...string) {
	j.t.Helper()
	if end.code != code || len(end.commands) != min(code, 1) || code != 0 && !strings.HasPrefix(end.commands[0], "::error title=Draftbox::") {
		j.t.Errorf("want exit code %d, got %d and the commands %q after\n%s", code, end.code, end.commands, end.log)
	}
	wantText(j.t, end.log, inLog...)
}

// gives checks the outputs, and returns the patch.
func (j actionJob) gives(end actionEnd, code, changed string, hasPatch bool) (patch string) {
	j.t.Helper()
	want := map[string]string{"exit-code": code, "changed": changed, "patch": ""}
	if hasPatch {
		want["patch"], patch = end.outputs["patch"], j.Read(end.outputs["patch"])
	}
	if !maps.Equal(end.outputs, want) {
		j.t.Errorf("the outputs are %v, want %v", end.outputs, want)
	}
	return patch
}
