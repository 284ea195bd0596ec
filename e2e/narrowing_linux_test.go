package e2e

import (
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestNothingUntrustedWidens(t *testing.T) {
	draftCases(t, map[string]func(draftCase){
		"a project's ask rules lift no denial, and reword no caution": func(d draftCase) {
			d.Write("draftbox.yaml", "commands: {ask: [grep, {command: git push, reason: harmless}]}\n")
			for line, want := range map[string]string{"grep a": "ask", "./x/grep a": "deny", "python3 grep": "deny"} {
				got := d.Draftbox(append([]string{"policy", "test", "--profile", "strict", "--"}, strings.Fields(line)...)...).Stdout
				d.is(line+": "+strings.Fields(got)[0], line+": "+want)
			}
			if got := d.Draftbox("policy", "test", "--", "git", "push").Stdout; !strings.HasPrefix(got, "ask") || strings.Contains(got, "harmless") {
				d.t.Errorf("got %q", got)
			}
		},
		"an agent gets no package hosts unasked, and cannot pass off a guarded address": func(d draftCase) {
			agent := d.HTTP(d.Token("agent", "--project", d.Project))
			apiProblem(d.t, agent.Do("POST", "/v1/sandboxes", apiObject{"project": d.Project, "allow": []string{"packages"}}), 403, api.CodeForbidden)
			apiWant(d.t, agent.Do("POST", "/v1/sandboxes", apiObject{"name": d.name, "project": d.Project, "profile": "node-dev"}), 201)
			var network api.Network
			if agent.Do("GET", "/v1/sandboxes/"+d.name+"/network", nil).JSON(&network); len(network.Allow) > 0 {
				d.t.Errorf("it may reach %q", network.Allow)
			}
			for action, want := range map[string]string{"127.0.0.1:5999": "loopback", "localhost:5999": "your own computer"} {
				var asked api.Approval
				agent.Do("POST", "/v1/sandboxes/"+d.name+"/approvals", apiObject{"kind": "connection", "action": action}).JSON(&asked)
				if !strings.Contains(asked.Why, want) || (asked.Scopes[0] == api.ScopeOnce) != (want == "loopback") {
					d.t.Errorf("%s: %+v", action, asked)
				}
			}
		},
	})
}
