package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// maxListed bounds the runs and the snapshots that status gives for a sandbox.
const maxListed = 10

type portsArgs struct {
	Forward int `json:"forward,omitempty" jsonschema:"A port of the sandbox to serve on the user's localhost."`
	Close   int `json:"close,omitempty" jsonschema:"A port of the sandbox whose forward to end."`
	target
}

type port struct {
	Port      int    `json:"port"`
	Listening bool   `json:"listening"`
	URL       string `json:"url,omitempty" jsonschema:"For the user's browser."`
}

type portsResult struct {
	Ports []port `json:"ports"`
	common
}

type statusArgs struct {
	Offset int64 `json:"offset,omitempty" jsonschema:"An earlier result's next_offset."`
}

type liveRun struct {
	Run     string `json:"run"`
	Command string `json:"command"`
}

type listed struct {
	Name      string    `json:"name"`
	Project   string    `json:"project"`
	Profile   string    `json:"profile"`
	State     string    `json:"state"`
	Default   bool      `json:"default,omitempty"`
	Runs      []liveRun `json:"runs,omitempty" jsonschema:"The newest that have not ended."`
	Snapshots []string  `json:"snapshots,omitempty" jsonschema:"The newest that were asked for."`
}

type statusResult struct {
	Projects   []string `json:"projects"`
	Ceiling    string   `json:"ceiling" jsonschema:"The widest profile that you may use."`
	Sandboxes  []listed `json:"sandboxes"`
	NextOffset int64    `json:"next_offset,omitempty"`
	common
}

func (f *face) statusTools() {
	add[portsResult](f, tool{"ports", "List or forward ports", adds,
		"List the ports on which the sandbox listens, or forward one so that the user can open it. Commands in the sandbox need no forward: they reach it at localhost."}, (*call).ports)
	add[statusResult](f, tool{"status", "List projects and sandboxes", reads,
		"List your projects, and the sandboxes that you made or were given, with their running commands and snapshots."}, (*call).status)
}

func (c *call) ports(in portsArgs) (result, error) {
	box, err := c.enter(in.target, "")
	if err == nil && in.Close != 0 {
		err = c.Service.CloseForward(c.caller, box.ID, in.Close)
	}
	if err == nil && in.Forward != 0 {
		_, err = c.Service.Forward(c.ctx, c.caller, box.ID, api.Forward{Port: in.Forward})
	}
	if err != nil {
		return nil, err
	}
	found, err := c.Service.Ports(c.ctx, c.caller, box.ID)
	// Forwards come first, so that they are never cut.
	slices.SortStableFunc(found, func(a, b api.Port) int { return cmp.Compare(b.HostPort, a.HostPort) })
	out := &portsResult{Ports: []port{}}
	for _, p := range found {
		if out.Ports = append(out.Ports, port{p.Port, p.Listening, p.URL}); p.Problem != "" {
			c.notef("Port %d is not being served: %s", p.Port, p.Problem)
		}
	}
	if out.Ports = fitting(out.Ports, pageSize); len(out.Ports) < len(found) {
		c.notef("There are %d ports in all.", len(found))
	}
	return out, err
}

func (c *call) status(in statusArgs) (result, error) {
	all, err := c.Service.List(c.caller)
	if err != nil {
		return nil, err
	}
	out := &statusResult{Projects: fitting(append([]string{}, c.caller.Projects...), pageSize/2), Ceiling: c.caller.Ceiling, Sandboxes: []listed{}}
	room := pageSize - len(encode(out))
	for i := in.Offset; i < int64(len(all)); i++ {
		one := c.list(all[i])
		if room -= len(encode(one)); room < 0 && i > in.Offset {
			out.NextOffset, out.Next = i, fmt.Sprintf("There are more. Call status again with offset %d.", i)
			break
		}
		out.Sandboxes = append(out.Sandboxes, one)
	}
	return out, nil
}

// list passes over failures, since the sandbox may have been removed meanwhile.
func (c *call) list(box api.Sandbox) listed {
	one := listed{Name: box.Name, Project: string(box.Project), Profile: box.Profile, State: string(box.State), Default: box.Default && box.CreatedBy == c.caller.ID}
	running, _ := c.Service.LiveRuns(c.caller, box.ID)
	for _, run := range running[:min(len(running), maxListed)] {
		one.Runs = append(one.Runs, liveRun{run.ID, shorten(strings.Join(api.Strings(run.Command), " "), 200)})
	}
	snapshots, _ := c.Service.Snapshots(c.caller, box.ID)
	for _, snapshot := range snapshots {
		if snapshot.Reason == api.SnapshotNamed && len(one.Snapshots) < maxListed {
			one.Snapshots = append(one.Snapshots, snapshot.Name)
		}
	}
	return one
}
