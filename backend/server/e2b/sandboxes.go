package e2b

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

const (
	defaultTimeout = 5 * time.Minute
	maxTimeoutDays = 30
	maxEnv         = 4096
)

// timed is the part of a request that says how long a sandbox is to last.
type timed struct {
	Timeout *int64 `json:"timeout"`
}

func (t timed) duration(least int64) (time.Duration, error) {
	if t.Timeout == nil {
		return defaultTimeout, nil
	}
	if *t.Timeout < least || *t.Timeout > maxTimeoutDays*24*60*60 {
		return 0, errInvalid("the timeout of %d s is out of range", *t.Timeout).Hintf("Give one from %d s to %d days.", least, maxTimeoutDays)
	}
	return time.Duration(*t.Timeout) * time.Second, nil
}

type newSandbox struct {
	timed
	Template  string            `json:"templateID"`
	Metadata  map[string]string `json:"metadata"`
	Env       map[string]string `json:"envVars"`
	Internet  *bool             `json:"allow_internet_access"`
	AutoPause bool              `json:"autoPause"`
	// Secure is what every sandbox is.
	Secure bool `json:"secure"`

	// The rest is refused, unless it asks for nothing.
	AutoPauseMemory bool `json:"autoPauseMemory"`
	AutoResume      struct {
		Enabled bool `json:"enabled"`
	} `json:"autoResume"`
	Network object `json:"network"`
	MCP     object `json:"mcp"`
	IAM     object `json:"iam"`
	Volumes []any  `json:"volumeMounts"`
}

func errMemory() error { return errUnsupported("keeping memory in a pause, which keeps only files") }

func (n newSandbox) check() error {
	if n.Network["allowPublicTraffic"] == true {
		delete(n.Network, "allowPublicTraffic")
	}
	switch {
	case n.AutoPauseMemory:
		return errMemory()
	case n.AutoResume.Enabled:
		return errUnsupported("autoResume")
	case len(n.Network) > 0:
		return errUnsupported("the network option")
	case n.MCP != nil:
		return errUnsupported("the mcp option")
	case len(n.IAM) > 0:
		return errUnsupported("the iam option")
	case len(n.Volumes) > 0:
		return errUnsupported("E2B's volumes")
	}
	return nil
}

func envList(env map[string]string) (list []api.Text, _ error) {
	if len(env) > maxEnv {
		return nil, api.Errorf(api.CodeTooLarge, "there are over %d variables", maxEnv).Hintf("Put the data in a file.")
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if before, _, found := strings.Cut(name, "="); found {
			return nil, errInvalid("the name of the variable %.80q holds an =", before).Hintf("Give the name and the value apart.")
		}
		list = append(list, api.Text(name+"="+env[name]))
	}
	return list, nil
}

func (c *call) create() error {
	var in newSandbox
	if err := c.readJSON(&in); err != nil {
		return err
	}
	timeout, timeoutErr := in.duration(1)
	env, envErr := envList(in.Env)
	if err := cmp.Or(in.check(), timeoutErr, envErr); err != nil {
		return err
	}
	made, err := c.Service.CreateLeased(c.ctx, c.caller, sandbox.LeaseRequest{
		Key: c.key, Template: cmp.Or(strings.TrimSpace(in.Template), sandbox.BaseTemplate), Env: env, Metadata: in.Metadata,
		Timeout: timeout, NoNet: in.Internet != nil && !*in.Internet, PauseAtEnd: in.AutoPause,
	})
	if err != nil {
		return err
	}
	return c.reply(http.StatusCreated, c.detailed(made))
}

func (c *call) describe() error {
	box, err := c.Service.Lease(c.caller, c.r.PathValue("id"))
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, c.detailed(box))
}

func (c *call) kill() error {
	box, err := c.Service.Lease(c.caller, c.r.PathValue("id"))
	if err == nil {
		err = c.Service.Remove(c.ctx, c.caller, sandbox.Ref{Name: box.ID}, true)
	}
	if err != nil {
		return err
	}
	return c.reply(http.StatusNoContent, nil)
}

// withMemory is a request that may say whether memory is kept, which it never is.
type withMemory struct {
	timed
	Memory bool `json:"memory"`
}

func (c *call) readWithoutMemory() (timed, error) {
	var in withMemory
	err := c.readJSON(&in)
	if err == nil && in.Memory {
		err = errMemory()
	}
	return in.timed, err
}

func (c *call) resume() error {
	in, err := c.readWithoutMemory()
	timeout, timeoutErr := in.duration(1)
	if err = cmp.Or(err, timeoutErr); err != nil {
		return err
	}
	box, err := c.Service.ResumeLease(c.caller, c.r.PathValue("id"), timeout)
	if err != nil {
		return err
	}
	return c.reply(http.StatusOK, c.detailed(box))
}

func (c *call) setTimeout() error {
	var in timed
	err := c.readJSON(&in)
	timeout, timeoutErr := in.duration(0)
	if err == nil && in.Timeout == nil {
		err = errInvalid("the timeout is missing or is not a number").Hintf("Give it in milliseconds.")
	}
	if err = cmp.Or(err, timeoutErr); err == nil {
		err = c.Service.RenewLease(c.caller, c.r.PathValue("id"), timeout)
	}
	if err != nil {
		return err
	}
	return c.reply(http.StatusNoContent, nil)
}

func (c *call) pause() error {
	if _, err := c.readWithoutMemory(); err != nil {
		return err
	}
	switch wasRunning, err := c.Service.PauseLease(c.caller, c.r.PathValue("id")); {
	case err != nil:
		return err
	case !wasRunning:
		return api.Errorf(codeExists, "the sandbox is paused already").Hintf("Connect to it to resume it.")
	}
	return c.reply(http.StatusNoContent, nil)
}

func stateOf(box sandbox.Leased) string {
	if box.State == api.Running {
		return "running"
	}
	return "paused"
}

func cpuCount(limits api.Limits) int { return int(math.Ceil(limits.CPU)) }

// listed is a sandbox as a list shows it.
func listed(box sandbox.Leased) object {
	return object{
		"sandboxID": box.Name, "templateID": box.Template, "alias": box.Template, "clientID": box.Machine, "envdVersion": envdVersion,
		"state": stateOf(box), "startedAt": box.CreatedAt, "endAt": box.EndsAt, "metadata": orEmpty(box.Metadata),
		"cpuCount": cpuCount(box.Limits), "memoryMB": box.Limits.MemoryBytes >> 20, "diskSizeMB": box.Limits.DiskBytes >> 20,
	}
}

// detailed adds the passes, which follow from the caller's key.
func (c *call) detailed(box sandbox.Leased) object {
	shown, atEnd := listed(box), "kill"
	if box.PauseAtEnd {
		atEnd = "pause"
	}
	shown["envdAccessToken"] = auth.Pass(c.key, auth.DoorWork, box.Name)
	shown["domain"] = auth.Pass(c.key, auth.DoorPorts, box.Name) + portDomain + c.Port
	shown["allowInternetAccess"] = box.Net != "none"
	shown["lifecycle"] = object{"onTimeout": atEnd, "autoResume": false}
	return shown
}

func orEmpty(pairs map[string]string) map[string]string {
	if pairs == nil {
		return map[string]string{}
	}
	return pairs
}
