package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// apiRoute is who may use a route, and a request with which they succeed.
type apiRoute struct {
	roles string
	body  any
}

func apiRoutes(project string) map[string]apiRoute {
	const everyone, workers, owner = "viewer agent owner", "agent owner", "owner"
	named := apiObject{"project": project}
	return map[string]apiRoute{
		"GET /healthz":                                     {"nobody " + everyone, nil},
		"GET /v1/info":                                     {everyone, nil},
		"GET /v1/events":                                   {everyone, nil},
		"POST /v1/doctor":                                  {owner, nil},
		"POST /v1/mask":                                    {owner, apiObject{"texts": []string{"a"}}},
		"POST /v1/shutdown":                                {owner, nil},
		"POST /v1/step-aside":                              {owner, nil},
		"GET /v1/tokens":                                   {owner, nil},
		"POST /v1/tokens":                                  {owner, apiObject{"role": "owner"}},
		"DELETE /v1/tokens/{id}":                           {owner, nil},
		"GET /v1/profiles":                                 {everyone, nil},
		"POST /v1/profiles/check":                          {everyone, apiObject{"profile": "strict"}},
		"POST /v1/policy/test":                             {everyone, apiObject{"command": []string{"git", "push"}}},
		"POST /v1/projects/init":                           {owner, named},
		"POST /v1/projects/trust":                          {owner, named},
		"POST /v1/projects/distrust":                       {owner, named},
		"GET /v1/sandboxes":                                {everyone, nil},
		"POST /v1/sandboxes":                               {workers, named},
		"GET /v1/sandboxes/{name}":                         {everyone, nil},
		"DELETE /v1/sandboxes/{name}":                      {workers, nil},
		"POST /v1/sandboxes/{name}/start":                  {workers, nil},
		"POST /v1/sandboxes/{name}/stop":                   {workers, nil},
		"GET /v1/sandboxes/{name}/changes":                 {everyone, nil},
		"GET /v1/sandboxes/{name}/diff":                    {everyone, nil},
		"POST /v1/sandboxes/{name}/apply":                  {owner, nil},
		"POST /v1/sandboxes/{name}/discard":                {workers, nil},
		"POST /v1/sandboxes/{name}/promote":                {owner, apiObject{"artifacts": []string{"draftbox.yaml"}, "to": project + "-promoted", "force": true}},
		"GET /v1/sandboxes/{name}/runs":                    {everyone, nil},
		"POST /v1/sandboxes/{name}/runs":                   {workers, apiObject{"command": []string{"true"}}},
		"GET /v1/sandboxes/{name}/stats":                   {everyone, nil},
		"GET /v1/sandboxes/{name}/network":                 {everyone, nil},
		"GET /v1/sandboxes/{name}/processes":               {everyone, nil},
		"POST /v1/sandboxes/{name}/processes/{pid}/signal": {workers, apiObject{"signal": "CONT"}},

		"GET /v1/sandboxes/{name}/files":         {everyone, nil},
		"POST /v1/sandboxes/{name}/files":        {workers, apiObject{"kind": "folder"}},
		"GET /v1/sandboxes/{name}/files/content": {everyone, nil},
		"PUT /v1/sandboxes/{name}/files/content": {workers, "content"},
		"PATCH /v1/sandboxes/{name}":             {workers, apiObject{}},
		"POST /v1/sandboxes/{name}/mounts":       {owner, apiObject{"mounts": []string{project + ":/mnt/again:ro"}}},
		"POST /v1/gc":                            {owner, nil},
		"GET /v1/runs/{id}":                      {everyone, nil},
		"GET /v1/runs/{id}/output":               {everyone, nil},
		"GET /v1/runs/{id}/stream":               {everyone, nil},
		"POST /v1/runs/{id}/kill":                {workers, nil},
		"POST /v1/runs/{id}/signal":              {workers, apiObject{"signal": "CONT"}},

		"GET /v1/sandboxes/{name}/snapshots":                     {everyone, nil},
		"POST /v1/sandboxes/{name}/snapshots":                    {workers, nil},
		"DELETE /v1/sandboxes/{name}/snapshots/{snapshot}":       {workers, nil},
		"POST /v1/sandboxes/{name}/snapshots/{snapshot}/restore": {workers, nil},
		"POST /v1/sandboxes/{name}/fork":                         {workers, nil},
		"GET /v1/setups":                                         {everyone, nil},
		"GET /v1/transfers":                                      {everyone, nil},
		"GET /v1/disk":                                           {everyone, nil},
		"PATCH /v1/disk":                                         {owner, apiObject{"cap": "none"}},

		"GET /v1/sandboxes/{name}/conflict": {everyone, nil},
		"POST /v1/sandboxes/{name}/undo":    {owner, nil},
		"POST /v1/sandboxes/{name}/sync":    {workers, nil},

		"POST /v1/sandboxes/{name}/commit-image": {owner, apiObject{"name": "committed"}},

		"POST /v1/sandboxes/{name}/branch":   {owner, apiObject{"branch": "work"}},
		"POST /v1/sandboxes/{name}/mirror":   {owner, nil},
		"GET /v1/sandboxes/{name}/mirror":    {owner, nil},
		"DELETE /v1/sandboxes/{name}/mirror": {owner, nil},

		"GET /v1/approvals":                   {everyone, nil},
		"GET /v1/approvals/{id}":              {everyone, nil},
		"POST /v1/approvals/{id}":             {owner, apiObject{"decision": "approve", "scope": "once"}},
		"POST /v1/sandboxes/{name}/approvals": {workers, apiObject{"kind": "apply"}},
		"GET /v1/grants":                      {everyone, nil},
		"POST /v1/grants":                     {owner, apiObject{"grant": "cmd:git push", "scope": "always"}},
		"DELETE /v1/grants/{id}":              {owner, nil},

		"GET /v1/sandboxes/{name}/ports":           {everyone, nil},
		"POST /v1/sandboxes/{name}/ports":          {workers, apiObject{"port": 3000}},
		"DELETE /v1/sandboxes/{name}/ports/{port}": {workers, nil},

		"POST /v1/sandboxes/{name}/shares":           {owner, apiObject{"token": "borrower"}},
		"DELETE /v1/sandboxes/{name}/shares/{token}": {owner, nil},

		"GET /v1/machines":               {everyone, nil},
		"POST /v1/machines":              {owner, apiObject{"name": "lima"}},
		"GET /v1/machines/{name}":        {everyone, nil},
		"PATCH /v1/machines/{name}":      {owner, apiObject{"memory": "600m"}},
		"DELETE /v1/machines/{name}":     {owner, nil},
		"POST /v1/machines/{name}/start": {owner, nil},
		"POST /v1/machines/{name}/stop":  {owner, nil},
		"GET /v1/machines/{name}/log":    {owner, nil},

		"GET /v1/presets":                 {owner, nil},
		"POST /v1/coding-agents":          {owner, apiObject{"preset": "brief"}},
		"POST /v1/sandboxes/{name}/agent": {owner, nil},

		"POST /v1/presets/{name}/sign-in":        {owner, nil},
		"POST /v1/presets/{name}/sign-in/finish": {owner, nil},

		"POST /v1/mcp/agents":    {owner, apiObject{"name": "bot", "project": project}},
		"GET /v1/mcp/clients":    {owner, nil},
		"POST /v1/mcp/install":   {owner, apiObject{"client": "codex"}},
		"POST /v1/mcp/uninstall": {owner, apiObject{"client": "codex"}},

		"GET /v1/secrets":           {owner, nil},
		"PUT /v1/secrets/{name}":    {owner, apiObject{"value": "made-up"}},
		"DELETE /v1/secrets/{name}": {owner, nil},
		"GET /v1/secret-key":        {owner, nil},
		"PUT /v1/secret-key":        {owner, apiObject{"source": "passphrase", "passphrase": "made-up words"}},
		"PUT /v1/secret-key/unlock": {owner, apiObject{"passphrase": "made-up words"}},

		"GET /v1/tools":                 {owner, nil},
		"POST /v1/tools":                {owner, nil},
		"GET /v1/tools/{name}":          {owner, nil},
		"DELETE /v1/tools/{name}":       {owner, nil},
		"POST /v1/tools/{name}/restart": {owner, nil},

		"GET /v1/images":           {everyone, nil},
		"GET /v1/images/transfers": {everyone, nil},
		"GET /v1/images/export":    {owner, nil},
		"DELETE /v1/images":        {owner, nil},
		"POST /v1/images/import":   {owner, nil},
		"POST /v1/images/pull":     {owner, nil},
		"POST /v1/images/push":     {owner, nil},

		"GET /v1/audit":         {owner, nil},
		"POST /v1/audit/verify": {owner, nil},
		"GET /v1/audit/export":  {owner, nil},

		"GET /metrics":        {"viewer owner", nil},
		"GET /v1/retention":   {everyone, nil},
		"PATCH /v1/retention": {owner, apiObject{"run_age": "7d"}},

		"POST /v1/default-sandbox": {workers, named},

		"GET /v1/comparisons":      {everyone, nil},
		"GET /v1/comparisons/diff": {everyone, nil},

		"POST /v1/signins":                         {owner, nil},
		"POST /v1/signins/redeem":                  {"nobody " + everyone, nil},
		"GET /v1/overview":                         {everyone, nil},
		"GET /v1/sandboxes/{name}/samples":         {everyone, nil},
		"GET /v1/sandboxes/{name}/activity":        {everyone, nil},
		"GET /v1/sandboxes/{name}/changes/content": {everyone, nil},
		"POST /v1/previews":                        {owner, named},
		"GET /v1/folders":                          {owner, nil},
		"GET /v1/projects":                         {owner, nil},
		"GET /v1/profiles/files":                   {owner, nil},
		"GET /v1/profiles/{name}/source":           {owner, nil},
		"PUT /v1/profiles/{name}/source":           {owner, apiObject{"yaml": "pids: 100"}},
		"DELETE /v1/profiles/{name}/source":        {owner, nil},
	}
}

type apiOperation struct {
	OperationID, Summary string
	Responses            map[string]any
	Parameters           []struct{ Name, In string }
}

// apiOperations checks the OpenAPI document, and returns its operations by method and path.
func apiOperations(t *testing.T, c *harness.Caller) map[string]apiOperation {
	t.Helper()
	var document struct {
		OpenAPI    string
		Paths      map[string]map[string]apiOperation
		Components struct{ Schemas map[string]any }
	}
	response := c.Do("GET", "/openapi.json", nil)
	if response.JSON(&document); !strings.HasPrefix(document.OpenAPI, "3.1.") {
		t.Fatalf("not OpenAPI 3.1: %s", response)
	}
	for _, ref := range regexp.MustCompile(`"\$ref":"([^"]*)"`).FindAllStringSubmatch(response.Body, -1) {
		if document.Components.Schemas[strings.TrimPrefix(ref[1], "#/components/schemas/")] == nil {
			t.Errorf("%s leads nowhere", ref[1])
		}
	}
	operations, ids := map[string]apiOperation{}, map[string]bool{"": true}
	for path, methods := range document.Paths {
		for method, op := range methods {
			bare := path
			for _, parameter := range op.Parameters {
				if parameter.In == "path" {
					bare = strings.Replace(bare, "{"+parameter.Name+"}", "", 1)
				}
			}
			if ids[op.OperationID] || op.Summary == "" || op.Responses["default"] == nil || len(op.Responses) < 2 || strings.Contains(bare, "{") {
				t.Errorf("%s %s lacks its own id, a summary, a response or a parameter: %+v", method, path, op)
			}
			ids[op.OperationID], operations[strings.ToUpper(method)+" "+path] = true, op
		}
	}
	return operations
}

func TestAPIEveryRoute(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithStandIn())
	w.Setenv(api.MachineVar, api.MachineLocal)
	_, provider := subscriptionPreset(w)
	w.Repo(map[string]string{"a.txt": "one\n", "sub/b.txt": "two\n"})
	owner := w.HTTP(w.Token("owner"))
	w.Write("draftbox.yaml", "")
	callers := map[string]*harness.Caller{"nobody": w.HTTP(""), "viewer": w.HTTP(w.Token("viewer")), "agent": w.HTTP(w.Token("agent")), "owner": owner}
	stranger, elsewhere := w.HTTP(w.Token("agent")), w.HTTP(w.Token("viewer", "--project", w.Mkdir("../other")))
	w.Token("agent", "--name", "borrower")
	routes, operations := apiRoutes(w.Project), apiOperations(t, owner)
	specs := slices.Sorted(maps.Keys(operations))
	if known := slices.Sorted(maps.Keys(routes)); !slices.Equal(specs, known) {
		t.Fatalf("say in apiRoutes who may use each route:\ndocumented %q\nknown %q", specs, known)
	}
	apiProblem(t, callers["nobody"].Do("GET", "/openapi.json", nil), 401, api.CodeUnauthorized)

	registryFillRoutes(t, owner, routes)
	toolServer := toolsFillRoutes(t, routes)

	// fill gives a route something of the agent's to act on.
	fill := func(path string) string {
		switch {
		case strings.HasPrefix(path, "/v1/tokens/"):
			return "/v1/tokens/" + apiWant(t, owner.Do("POST", "/v1/tokens", apiObject{"role": "viewer"}), 201)["id"].(string)
		case strings.HasPrefix(path, "/v1/grants/"):
			return "/v1/grants/" + apiWant(t, owner.Do("POST", "/v1/grants", apiObject{"grant": "cmd:make", "scope": "always"}), 201)["id"].(string)
		case strings.HasPrefix(path, "/v1/profiles/{name}"):
			w.Write(filepath.Join(w.Paths().Profiles(), "own.yaml"), "")
			return strings.Replace(path, "{name}", "own", 1)
		case path == "/v1/coding-agents", strings.HasSuffix(path, "/agent"):
			w.Write(filepath.Join(w.Paths().Presets(), "brief.yaml"), "{version: 1, title: Brief, program: {name: sleep}, args: ['0']}")
			return strings.Replace(path, "{name}", strings.TrimSpace(w.MustDraftbox("agent", "brief", "-d")), 1)
		case strings.HasPrefix(path, "/v1/secrets/"):
			apiWant(t, owner.Do("PUT", "/v1/secrets/KEY", apiObject{"value": "made-up"}), 200)
			return "/v1/secrets/KEY"
		case strings.HasPrefix(path, "/v1/tools/"):
			if owner.Do("GET", "/v1/tools/kept", nil).Status == 404 {
				apiWant(t, owner.Do("POST", "/v1/tools", apiObject{"name": "kept", "url": toolServer}), 201)
			}
			return strings.Replace(path, "{name}", "kept", 1)
		case strings.HasPrefix(path, "/v1/presets/"):
			subscriptionReturn(subscriptionBrowse(provider, apiWant(t, owner.Do("POST", "/v1/presets/mock/sign-in", nil), 200)["url"].(string)))
			return strings.Replace(path, "{name}", "mock", 1)
		case strings.HasPrefix(path, "/v1/machines/"):
			return strings.Replace(path, "{name}", "lima", 1)
		case !strings.Contains(path, "{"):
			return path
		}
		if owner.Do("GET", "/v1/sandboxes/work", nil).Status == 404 {
			apiCreate(t, callers["agent"], "work", w.Project)
		}
		switch {
		case strings.HasPrefix(path, "/v1/approvals/"):
			apiRun(t, owner, "work", "echo more >> asked.txt")
			return "/v1/approvals/" + approvalAsk(t, callers["agent"], apiObject{"kind": "apply", "paths": []string{"asked.txt"}}).ID
		case strings.HasSuffix(path, "/approvals"):
			apiRun(t, owner, "work", "echo more >> asked.txt")
		case strings.HasSuffix(path, "/mounts"):
			w.MustDraftbox("stop", "work")
		case strings.HasSuffix(path, "/changes/content"):
			apiRun(t, owner, "work", "echo new > new.txt")
		case strings.HasSuffix(path, "/commit-image"):
			rootfsSandbox(w, "imaged")
			path = strings.Replace(path, "{name}", "imaged", 1)
		case strings.HasSuffix(path, "/branch"):
			apiRun(t, owner, "work", "git commit -q --allow-empty -m work")
		case strings.HasSuffix(path, "/mirror"):
			w.MustDraftbox("open", "work", "--print")
		case strings.HasSuffix(path, "/conflict"):
			apiRun(t, owner, "work", "echo draft > both.txt")
			w.Write("both.txt", "host\n")
		case strings.HasSuffix(path, "/apply"), strings.HasSuffix(path, "/sync"):
			w.MustDraftbox("discard", "work")
		case strings.HasSuffix(path, "/undo"):
			apiRun(t, owner, "work", "echo new > undone.txt")
			w.MustDraftbox("apply", "work", "undone.txt")
		case strings.Contains(path, "{snapshot}"):
			made := apiWant(t, callers["agent"].Do("POST", "/v1/sandboxes/work/snapshots", nil), 201)
			path = strings.Replace(path, "{snapshot}", made["name"].(string), 1)
		case strings.Contains(path, "{token}"):
			w.MustDraftbox("share", "work", "borrower")
			path = strings.Replace(path, "{token}", "borrower", 1)
		case strings.Contains(path, "{port}"):
			w.MustDraftbox("port", "work", "3000")
			path = strings.Replace(path, "{port}", "3000", 1)
		case strings.Contains(path, "{pid}"):
			w.MustDraftbox("exec", "work", "-d", "--", "sleep", "1000")
			path = strings.Replace(path, "{pid}", fmt.Sprint(usageProcesses(w, "work")[0].PID), 1)
		}
		if strings.Contains(path, "{id}") {
			run := apiWant(t, owner.Do("POST", "/v1/sandboxes/work/runs", apiObject{"command": []string{"sleep", "1000"}}), 200)
			return strings.Replace(path, "{id}", run["id"].(string), 1)
		}
		return strings.Replace(path, "{name}", "work", 1)
	}
	// Each of these ends the manager.
	const stepAside, last = "POST /v1/step-aside", "POST /v1/shutdown"
	for _, spec := range append(slices.DeleteFunc(specs, func(s string) bool { return s == stepAside || s == last }), stepAside, last) {
		query := fileQueries[spec]
		switch t.Log(spec); spec {
		case stepAside:
			approvalsDecidedOnlyBy(t, w, owner)
			query = "?force=true"
		case last:
			owner.Endpoint = w.Endpoint()
			for _, c := range callers {
				c.Endpoint = owner.Endpoint
			}
		}
		method, pattern, _ := strings.Cut(spec, " ")
		route, path, isSocket := routes[spec], fill(pattern), operations[spec].Responses["101"] != nil
		send := func(c *harness.Caller, headers ...string) harness.Response {
			if isSocket {
				headers = append(headers, apiHandshake...)
			}
			if spec == "POST "+redeemPath {
				route.body = apiObject{"code": signInCode(t, owner)}
			}
			return c.Do(method, path+query, route.body, headers...)
		}
		for _, header := range []string{
			"Host: example.test" + strings.TrimPrefix(owner.Endpoint, "http://127.0.0.1"), "Host: localhost", "Origin: null",
			"Origin: http://example.test", "Origin: http://127.0.0.1:1", "Origin: " + owner.Endpoint + ".example.test",
		} {
			apiProblem(t, send(owner, header), 403, api.CodeForbidden)
		}
		for role, other := range map[string]*harness.Caller{"agent": stranger, "viewer": elsewhere} {
			// A machine belongs to no project.
			if pattern != path && strings.Contains(route.roles, role) && !strings.HasPrefix(path, "/v1/machines/") {
				apiProblem(t, send(other), 404, api.CodeNotFound)
			}
		}
		for _, role := range []string{"nobody", "viewer", "agent", "owner"} {
			switch c, may := callers[role], strings.Contains(route.roles, role); {
			case !may && role == "nobody":
				apiProblem(t, send(c), 401, api.CodeUnauthorized)
			case !may:
				apiProblem(t, send(c), 403, api.CodeForbidden)
			case isSocket:
				apiDial(t, w, c, path)
				if spec == "GET /v1/events" && role != "owner" {
					apiProblem(t, c.Do(method, path+"?watch=true", nil, apiHandshake...), 403, api.CodeForbidden)
				}
			default:
				if r := send(c, "Origin: "+c.Endpoint); r.Status > 299 || operations[spec].Responses[fmt.Sprint(r.Status)] == nil {
					t.Errorf("%s as %s: %s", spec, role, r)
				}
				if method == "DELETE" {
					path = fill(pattern)
				}
			}
		}
	}
}

func TestAPIAgentStaysWithinItsToken(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Setenv("CANARY", "the manager's")
	w.Repo(map[string]string{"sub/b.txt": "two\n"})
	other, file := w.Mkdir("../other"), w.Write("own.yaml", "")
	tools := filepath.Dir(w.Write("../.local/bin/uv", "#!/bin/sh\n"))
	for name, content := range map[string]string{
		"mounting": "mounts: [" + other + ":/mnt/other]", "passing": "env: [CANARY]", "small": "disk: 64m\ntimeout: 10m",
	} {
		w.Write(filepath.Join(w.Paths().Profiles(), name+".yaml"), content)
	}
	owner, agent, small := w.HTTP(w.Token("owner")), w.HTTP(w.Token("agent")), w.HTTP(w.Token("agent", "--profile", "small"))

	// The owner's success shows that only the role stands in the way.
	for _, test := range []struct {
		caller  *harness.Caller
		request apiObject
	}{
		{agent, apiObject{"project": other}},
		{agent, apiObject{"project": w.Project + "/sub"}},
		{agent, apiObject{"project": w.Project + "/../other"}},
		{agent, apiObject{"project": w.Symlink(other, "link")}},
		{agent, apiObject{"profile": file}},
		{agent, apiObject{"profile": "dev"}},
		{agent, apiObject{"profile": "mounting"}},
		{agent, apiObject{"profile": "passing"}},
		{agent, apiObject{"mounts": []string{w.Project + ":/mnt/p:rw"}}},
		{agent, apiObject{"net": "public"}},
		{agent, apiObject{"disk": "1t"}},
		{agent, apiObject{"env": []string{"CANARY"}}},
		{agent, apiObject{"project": w.Project, "after_run": "apply"}},
		{small, apiObject{"profile": "standard"}},
		{small, apiObject{"disk": "65m"}},
		{small, apiObject{"timeout": "11m"}},
	} {
		t.Log(test.request)
		apiProblem(t, test.caller.Do("POST", "/v1/sandboxes", test.request), 403, api.CodeForbidden)
		apiWant(t, owner.Do("POST", "/v1/sandboxes", test.request), 201)
	}
	for _, request := range []apiObject{{"memory": "1t"}, {"cpu": "4096"}, {"pids": 5000}, {"project": "/no/such/folder"}} {
		apiProblem(t, agent.Do("POST", "/v1/sandboxes", request), 403, api.CodeForbidden)
	}
	apiProblem(t, agent.Do("POST", "/v1/profiles/check", apiObject{"profile": file}), 403, api.CodeForbidden)
	for _, name := range []string{"own.yaml", "../../home/project/own"} {
		if r := agent.Do("POST", "/v1/sandboxes", apiObject{"profile": name}); r.Status < 400 {
			t.Errorf("the profile %s: %s", name, r)
		}
	}

	apiCreate(t, small, "small", w.Project)
	apiProblem(t, small.Do("POST", "/v1/sandboxes/small/runs", apiObject{"command": []string{"true"}, "timeout": "11m"}), 403, api.CodeForbidden)
	for _, request := range []apiObject{{"timeout": "0"}, {"timeout": "-1s"}, {"env": []string{"CANARY"}}} {
		request["command"] = []string{"true"}
		apiProblem(t, small.Do("POST", "/v1/sandboxes/small/runs", request), 400, api.CodeInvalidRequest)
	}
	for name, test := range map[string]struct {
		caller *harness.Caller
		want   string
	}{"owners": {owner, tools + "/uv\n"}, "agents": {agent, ""}} {
		request := apiObject{"name": name, "project": w.Project, "host_env": []string{"PATH=" + tools + ":" + harness.SystemPath}}
		apiWant(t, test.caller.Do("POST", "/v1/sandboxes", request), 201)
		if run := apiRun(t, test.caller, name, "printenv CANARY; ls "+tools+"/uv"); run["stdout"] != test.want {
			t.Errorf("the %s sandbox saw %q", name, run["stdout"])
		}
	}

	var seen []api.Sandbox
	if agent.Do("GET", "/v1/sandboxes", nil).JSON(&seen); len(seen) != 1 || seen[0].Name != "agents" {
		t.Errorf("the agent lists %+v", seen)
	}
	apiWant(t, agent.Do("DELETE", "/v1/sandboxes/agents", nil), 204)
	for _, event := range apiEvents(t, w, apiDial(t, w, agent, "/v1/events?after=0"), api.EventSandboxRemoved, "agents") {
		if event.Sandbox != "agents" && (event.Type != api.EventMissed || event.Detail == "standard") {
			t.Errorf("the agent learned of %+v", event)
		}
	}

	// Trust is the person's, and lifts no ceiling.
	w.Write("draftbox.yaml", "mounts: [.:/mnt/p:rw]")
	w.MustDraftbox("trust")
	apiProblem(t, agent.Do("POST", "/v1/sandboxes", apiObject{"project": w.Project}), 403, api.CodeForbidden)
}
