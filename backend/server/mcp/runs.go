package mcp

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	runPrefix = "run_"
	// forgottenAfter ends a run in the foreground that has no other timeout.
	forgottenAfter = "30m"
	// glance is how many seconds a call waits for the first output of a run that is meant to go on.
	glance = 1
)

type intentArgs struct {
	target
	Profile    string `json:"profile,omitempty" jsonschema:"Usually left out. The profile that a new default sandbox gets. One that exists must have it already."`
	Workdir    string `json:"workdir,omitempty" jsonschema:"The folder to start in, relative to the project's root."`
	Input      string `json:"input,omitempty" jsonschema:"Standard input. Without it there is none."`
	Timeout    int    `json:"timeout_seconds,omitempty" jsonschema:"Ends the command after this long. The default is 30 minutes, and none in the background."`
	Background bool   `json:"background,omitempty" jsonschema:"For servers, watchers and prompts: return at once, and keep the input open for send_input."`
}

type runArgs struct {
	Command any `json:"command" jsonschema:"A shell line, or a program and its arguments as a list."`
	intentArgs
}

type ofRun struct {
	Run string `json:"run" jsonschema:"The run's id, as in run_abc."`
}

type waitArgs struct {
	Handle  string `json:"handle" jsonschema:"The handle that a result gave."`
	Offset  int64  `json:"offset,omitempty" jsonschema:"For a run: leave out the output before this, which you have seen."`
	Seconds *int   `json:"wait_seconds,omitempty" jsonschema:"Return sooner than the usual 25 s. With 0 it only looks."`
}

type outputArgs struct {
	ofRun
	Offset int64 `json:"offset,omitempty" jsonschema:"Where to start, in bytes of both streams: 0, or an earlier result's next_offset."`
}

type inputArgs struct {
	ofRun
	Text    string `json:"text,omitempty" jsonschema:"Sent as it is, so end a line with a newline."`
	EOF     bool   `json:"eof,omitempty" jsonschema:"Close the input afterwards."`
	Seconds *int   `json:"wait_seconds,omitempty" jsonschema:"How long to collect output. The default is 1."`
}

// anyResult is what wait returns. The fields of a slow call's own result come besides.
type anyResult struct {
	runResult
	Approval string `json:"approval,omitempty"`
}

func (f *face) runTools() {
	add[runResult](f, tool{"run", "Run a command", runs,
		"Run a command in the sandbox, in the project's draft. Files and background processes last between calls; cd and variables do not. There is no terminal. " +
			"It returns exit_code, stdout and stderr, or after 25 s a handle for wait while the command goes on. Long output comes as its head and tail; read_output has the rest."},
		(*call).runCommand)
	for _, intent := range []struct{ name, title, does string }{
		{"test", "Run the tests", "Run the project's tests"},
		{"build", "Build", "Build the project"},
		{"format", "Format the code", "Format the project's code, which rewrites files,"},
		{"lint", "Lint", "Run the project's linter"},
		{"bench", "Run the benchmarks", "Run the project's benchmarks"},
	} {
		add[runResult](f, tool{intent.name, intent.title, runs,
			intent.does + " in the draft, with the profile's command or the usual one for Go, Node, Python, Rust or Java. It returns as run does. To pass arguments, use run."},
			func(c *call, in intentArgs) (result, error) { return c.runIntent(intent.name, in) })
	}
	add[anyResult](f, tool{"wait", "Wait for a handle", reads,
		"Wait up to 25 s for a run to end, a person to answer a request, or a slow call to finish, and return its result. If that has a handle again, it still goes on."},
		(*call).wait)
	add[runResult](f, tool{"read_output", "Read a run's output", reads,
		"Read one page of a run's output, without waiting. Use it for what a result left out, or to follow a background run."},
		(*call).readOutput)
	add[runResult](f, tool{"send_input", "Send input to a run", runs,
		"Write to the standard input of a run that was started with background: true, and return the output that follows. Other runs take no input."},
		(*call).sendInput)
	add[runResult](f, tool{"kill", "End a run", overwrites, "End a run and every process that it started, and return the last of its output."},
		(*call).kill)
}

func (c *call) runCommand(in runArgs) (result, error) {
	line, _ := in.Command.(string)
	words, _ := in.Command.([]any)
	if strings.TrimSpace(line) == "" && len(words) == 0 {
		return nil, api.Errorf(api.CodeInvalidRequest, "the command is empty").Hintf(`Give a shell line, as in "npm test".`)
	}
	box, err := c.enter(in.target, in.Profile)
	if err != nil {
		return nil, err
	}
	var command []api.Text
	for _, word := range words {
		command = append(command, api.Text(fmt.Sprint(word)))
	}
	if len(words) == 0 {
		command = c.inShell(box, line)
	}
	return c.start(box, command, in.intentArgs)
}

func (c *call) runIntent(name string, in intentArgs) (result, error) {
	box, err := c.enter(in.target, in.Profile)
	if err != nil {
		return nil, err
	}
	line, err := c.Service.Intent(c.ctx, c.caller, box.ID, name, in.Workdir)
	if err != nil {
		return nil, err
	}
	out, err := c.start(box, c.inShell(box, line), in)
	if err == nil {
		out.Command = shorten(line, asideSize)
	}
	return out, err
}

// inShell prefers bash, since that is what models write.
func (c *call) inShell(box api.Sandbox, line string) []api.Text {
	shell := "bash"
	if _, err := c.Service.File(c.ctx, c.caller, box.ID, "/bin/bash"); err != nil {
		shell = "sh"
	}
	return api.Texts([]string{shell, "-c", line})
}

func (c *call) start(box api.Sandbox, command []api.Text, in intentArgs) (*runResult, error) {
	request := api.CreateRun{Command: command, Workdir: api.Text(in.Workdir), Input: api.Text(in.Input), Stdin: in.Background}
	if in.Timeout > 0 {
		request.Timeout = fmt.Sprintf("%ds", in.Timeout)
	} else if !in.Background && box.Limits.TimeoutSeconds == 0 {
		request.Timeout = forgottenAfter
	}
	started, err := c.Service.CreateRun(c.ctx, c.caller, box.ID, request)
	if err != nil {
		return nil, err
	}
	var seconds *int
	if in.Background {
		seconds = new(glance)
	}
	out, err := c.awaitRun(started.ID, 0, seconds)
	if err != nil {
		c.notef("The command did start, as %s. Pass that to wait before you run it again.", started.ID)
	}
	return out, err
}

// awaitRun returns a run when it has ended or the time is up, with its output from an offset.
func (c *call) awaitRun(id string, offset int64, seconds *int) (*runResult, error) {
	c.run = id
	ctx, cancel := c.patiently(seconds)
	defer cancel()
	run, err := c.Service.Run(ctx, c.caller, id, true)
	if err != nil && ctx.Err() != nil {
		run, err = c.Service.Run(c.ctx, c.caller, id, false)
	}
	if err != nil {
		return nil, err
	}
	return c.summary(run, offset)
}

func (c *call) wait(in waitArgs) (result, error) {
	switch {
	case strings.HasPrefix(in.Handle, runPrefix):
		return c.awaitRun(in.Handle, in.Offset, in.Seconds)
	case strings.HasPrefix(in.Handle, callPrefix):
		return c.awaitCall(in.Handle, in.Seconds)
	}
	return c.awaitAnswer(in.Handle, in.Seconds)
}

func (c *call) readOutput(in outputArgs) (result, error) {
	c.run = in.Run
	run, err := c.Service.Run(c.ctx, c.caller, in.Run, false)
	if err != nil {
		return nil, err
	}
	return c.outputPage(run, in.Offset)
}

func (c *call) sendInput(in inputArgs) (result, error) {
	c.run = in.Run
	run, err := c.Service.Run(c.ctx, c.caller, in.Run, false)
	if err != nil {
		return nil, err
	}
	if run.State == api.RunEnded {
		return nil, api.Errorf(api.CodeWrongState, "%s has ended, so it takes no input", run.ID).Hintf("Call read_output for what it printed, or start it again with background: true.")
	}
	_, size, err := c.readLog(run.ID, 0, 0)
	if err != nil {
		return nil, err
	}
	if err := c.Service.SendInput(c.ctx, c.caller, run.ID, []byte(in.Text), in.EOF); api.IsCode(err, api.CodeInvalidRequest) {
		return nil, api.Errorf(api.CodeWrongState, "%s takes no input: it was not started in the background, or its input has been closed", run.ID).
			Hintf("Start the command again with background: true, and send eof last.")
	} else if err != nil {
		return nil, err
	}
	return c.awaitRun(run.ID, size, cmp.Or(in.Seconds, new(glance)))
}

func (c *call) kill(in ofRun) (result, error) {
	c.run = in.Run
	run, err := c.Service.Kill(c.ctx, c.caller, in.Run)
	if err != nil {
		return nil, err
	}
	return c.summary(run, max(run.OutputBytes-asideSize, 0))
}
