package e2b

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

// firstPID lies past any that Linux gives, so that `kill` in the sandbox hits nothing by mistake.
const firstPID = 1<<22 + 1

// pidOf stands in for a run's process, which a run that waits for an approval does not have yet.
func pidOf(run api.Run) uint32 {
	return firstPID + crc32.ChecksumIEEE([]byte(run.ID))%(math.MaxInt32-firstPID)
}

type processConfig struct {
	Cmd  string            `json:"cmd"`
	Args []string          `json:"args,omitempty"`
	Envs map[string]string `json:"envs,omitempty"`
	Cwd  string            `json:"cwd,omitempty"`
}

type terminal struct {
	Size struct {
		Cols uint16 `json:"cols"`
		Rows uint16 `json:"rows"`
	} `json:"size"`
}

type startRequest struct {
	Process processConfig `json:"process"`
	PTY     *terminal     `json:"pty"`
	Stdin   *bool         `json:"stdin"`
}

// selected is a request about one command.
type selected struct {
	Process struct {
		PID uint32 `json:"pid"`
	} `json:"process"`
}

func (c *call) start(in startRequest) error {
	env, envErr := envList(in.Process.Envs)
	timeout, timeoutErr := c.timeout()
	if err := cmp.Or(c.checkUser(), envErr, timeoutErr); err != nil {
		return err
	}
	// As its owner the stream gets every byte, however slowly it is read.
	request := api.CreateRun{
		Command: api.Texts(append([]string{in.Process.Cmd}, in.Process.Args...)), Env: env, Stdin: in.Stdin == nil || *in.Stdin, Attach: true,
	}
	if in.Process.Cwd != "" {
		request.Workdir = api.Text(resolve(in.Process.Cwd))
	}
	if in.PTY != nil {
		request.TTY, request.Rows, request.Cols = true, in.PTY.Size.Rows, in.PTY.Size.Cols
	}
	// The SDK always names one, so a profile's shorter one wins and is no error.
	if limit := c.box.Limits.TimeoutSeconds; timeout > 0 && (limit == 0 || timeout.Seconds() < limit) {
		request.Timeout = strconv.FormatInt(timeout.Milliseconds(), 10) + "ms"
	}
	started, err := c.Service.CreateRun(c.ctx, c.caller, c.box.ID, request)
	if refused, ok := errors.AsType[*api.Error](err); ok && refused.Code == "invalid_workdir" {
		return errInvalid("%s", refused.Detail).Hintf("Give cwd a folder that exists.")
	} else if err != nil {
		return err
	}
	c.configs.Store(started.ID, in.Process)
	go c.tend(started.ID, timeout)
	return c.follow(started.Run, sandbox.AttachOptions{Owner: true, Once: true})
}

// timeout is the command's, or 0.
func (c *call) timeout() (time.Duration, error) {
	// Connect allows ten digits.
	ms, err := strconv.ParseUint(cmp.Or(c.r.Header.Get("Connect-Timeout-Ms"), "0"), 10, 34)
	if err != nil {
		return 0, errInvalid("the timeout is not a whole number of milliseconds, of ten digits at most").Hintf("Give 0 for none.")
	}
	return time.Duration(ms) * time.Millisecond, nil
}

// tend outlasts the request. A run's own clock stands still while it waits for
// a person, who must not be left to approve what its caller has given up on.
func (c *call) tend(run string, timeout time.Duration) {
	defer c.configs.Delete(run)
	ctx, cancel := context.WithTimeout(c.Ctx, cmp.Or(timeout, math.MaxInt64))
	defer cancel()
	if _, err := c.Service.Run(ctx, c.caller, run, true); errors.Is(err, context.DeadlineExceeded) {
		_, _ = c.Service.Kill(c.Ctx, c.caller, run)
	}
}

// liveRuns leaves out those of a person who is looking in.
func (c *call) liveRuns() ([]api.Run, error) {
	runs, err := c.Service.LiveRuns(c.caller, c.box.ID)
	return slices.DeleteFunc(runs, func(run api.Run) bool { return run.StartedBy != c.caller.ID || len(run.Command) == 0 }), err
}

func (c *call) find(in selected) (api.Run, error) {
	runs, err := c.liveRuns()
	if err != nil {
		return api.Run{}, err
	}
	if i := slices.IndexFunc(runs, func(run api.Run) bool { return pidOf(run) == in.Process.PID }); i >= 0 {
		return runs[i], nil
	}
	return api.Run{}, api.Errorf(api.CodeNotFound, "no command with the pid %d is running", in.Process.PID).Hintf("See commands.list().")
}

func (c *call) processes(struct{}) (object, error) {
	runs, err := c.liveRuns()
	list := []object{}
	for _, run := range slices.Backward(runs) {
		config, known := c.configs.Load(run.ID)
		if !known {
			config = processConfig{Cmd: string(run.Command[0]), Args: api.Strings(run.Command[1:])}
		}
		list = append(list, object{"pid": pidOf(run), "config": config})
	}
	return object{"processes": list}, err
}

type inputRequest struct {
	selected
	Input struct {
		Stdin []byte `json:"stdin"`
		PTY   []byte `json:"pty"`
	} `json:"input"`
}

func (c *call) sendInput(in inputRequest) (object, error) {
	run, err := c.find(in.selected)
	if err != nil {
		return nil, err
	}
	return object{}, c.Service.SendInput(c.ctx, c.caller, run.ID, slices.Concat(in.Input.Stdin, in.Input.PTY), false)
}

func (c *call) closeStdin(in selected) (object, error) {
	run, err := c.find(in)
	if err != nil {
		return nil, err
	}
	return object{}, c.Service.SendInput(c.ctx, c.caller, run.ID, nil, true)
}

type signalRequest struct {
	selected
	Signal string `json:"signal"`
}

func (c *call) sendSignal(in signalRequest) (object, error) {
	name := map[string]string{"SIGNAL_SIGKILL": "KILL", "SIGNAL_SIGTERM": "TERM"}[in.Signal]
	if name == "" {
		return nil, errInvalid("there is no signal %.40q", in.Signal).Hintf("Send SIGNAL_SIGKILL or SIGNAL_SIGTERM.")
	}
	run, err := c.find(in.selected)
	if err == nil {
		err = c.Service.Signal(c.ctx, c.caller, run.ID, name)
	}
	if err == nil && name == "KILL" {
		// So that the next list lacks it.
		_, err = c.Service.Run(c.ctx, c.caller, run.ID, true)
	}
	return object{}, err
}

type resizeRequest struct {
	selected
	PTY terminal `json:"pty"`
}

func (c *call) resize(in resizeRequest) (object, error) {
	run, err := c.find(in.selected)
	if err != nil {
		return nil, err
	}
	if size := in.PTY.Size; !run.TTY || size.Rows == 0 || size.Cols == 0 {
		return nil, errInvalid("the command has no terminal, or the size is zero").Hintf("Give rows, cols and a pid from pty.create().")
	}
	return object{}, c.Service.ResizeTerminal(c.ctx, c.caller, run.ID, in.PTY.Size.Rows, in.PTY.Size.Cols)
}
