package mcp

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

type asking struct {
	Note string `json:"note,omitempty" jsonschema:"A sentence or two for the person: what and why."`
	target
}

type applyArgs struct {
	Paths []string `json:"paths,omitempty" jsonschema:"Only these files or folders. The default is every change."`
	asking
}

type hostArgs struct {
	Host string `json:"host" jsonschema:"HOST:PORT, as in example.com:443. localhost:PORT is a server on the user's computer."`
	asking
}

type requestResult struct {
	Approval string `json:"approval,omitempty"`
	State    string `json:"state" jsonschema:"waiting, missed, approved or denied."`
	Action   string `json:"action"`
	Reason   string `json:"reason,omitempty" jsonschema:"What the person said."`
	common
}

func (f *face) requestTools() {
	add[requestResult](f, tool{"request_apply", "Ask to apply the draft", adds,
		"Ask a person to review the draft as it is now, and to apply it to their project. It is the only way that your changes reach their files. " +
			"It returns at once: tell the user, then pass the handle to wait for the answer. Later edits need a new request."}, (*call).requestApply)
	add[requestResult](f, tool{"request_host", "Ask for a host", adds,
		"Ask a person to let the sandbox connect to a host. It returns at once: tell the user, then pass the handle to wait for the answer."}, (*call).requestHost)
}

func (c *call) requestApply(in applyArgs) (result, error) {
	return c.ask(in.target, api.Ask{Kind: api.KindApply, Paths: api.Texts(in.Paths), Note: api.Text(in.Note)})
}

func (c *call) requestHost(in hostArgs) (result, error) {
	host := strings.TrimSpace(in.Host)
	if u, err := url.Parse(host); err == nil && u.Host != "" {
		host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80", "ssh": "22"}[u.Scheme], "443"))
	} else if !strings.Contains(host, ":") {
		host += ":443"
	}
	return c.ask(in.target, api.Ask{Kind: api.KindConnection, Action: api.Text(host), Note: api.Text(in.Note)})
}

func (c *call) ask(t target, ask api.Ask) (result, error) {
	box, err := c.enter(t, "")
	if err != nil {
		return nil, err
	}
	approval, err := c.Service.Ask(c.ctx, c.caller, box.ID, ask)
	return answerOf(approval), err
}

func (c *call) awaitAnswer(id string, seconds *int) (result, error) {
	ctx, cancel := c.patiently(seconds)
	defer cancel()
	approval, err := c.Service.Approval(ctx, c.caller, id, true)
	if err != nil && ctx.Err() != nil {
		approval, err = c.Service.Approval(c.ctx, c.caller, id, false)
	}
	return answerOf(approval), err
}

func answerOf(a api.Approval) *requestResult {
	out := &requestResult{Approval: a.ID, State: a.State, Action: shorten(string(a.Action), asideSize), common: common{Sandbox: a.Sandbox}}
	if a.Answer != nil {
		out.Reason = a.Answer.Reason
	}
	tell := fmt.Sprintf("Tell the user to answer in Draftbox, or with `draftbox approve %s`.", a.ID)
	switch {
	case a.Error != nil:
		out.Error, out.Next = failureOf(a.Error), "It was approved, but nothing was applied. If the user has changed the same lines, call sync and ask again."
	case a.State == api.ApprovalWaiting:
		out.Handle, out.Next = a.ID, tell+" Call wait with this handle to learn the answer."
	case a.State == api.ApprovalMissed:
		out.Handle, out.Next = a.ID, "Nobody has answered, but they still can. "+tell+" When they say that they have, call wait with this handle."
	case a.State == api.ApprovalDenied && a.AnsweredBy != "":
		out.Next = "The person said no. Do not try again, or by another way, unless they say so."
	case a.State == api.ApprovalApproved && a.Kind == api.KindApply:
		out.Next = "The changes are in the user's project."
	}
	return out
}
