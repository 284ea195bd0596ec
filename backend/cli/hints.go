package cli

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// errNoSandboxNamed offers the project's newest sandboxes as commands that are ready to type.
func errNoSandboxNamed(cmd *cobra.Command) error {
	err := usageError(cmd, "`%s` needs %s", cmd.CommandPath(), aSandbox)
	sandboxes, answered := ifRunning(cmd.Context(), (*client.Client).Sandboxes)
	if !answered {
		return err.Hintf("`draftbox ls` lists them. %s", err.Hint)
	}
	project, _ := findProject("")
	total := len(sandboxes)
	sandboxes = slices.DeleteFunc(sandboxes, func(s api.Sandbox) bool { return string(s.Project) != project })
	slices.SortStableFunc(sandboxes, func(a, b api.Sandbox) int { return b.CreatedAt.Compare(a.CreatedAt) })
	// The words after the name that the command cannot do without.
	required, _, _ := strings.Cut(strings.Replace(cmd.Use, " [flags]", "", 1), "[")
	rest := strings.Fields(required)[2:]
	var lines []string
	for _, s := range sandboxes[:min(len(sandboxes), 3)] {
		lines = append(lines, "`"+strings.Join(append([]string{cmd.CommandPath(), s.Name}, rest...), " ")+"`")
	}
	switch {
	case len(lines) > 0:
		return err.Hintf("This project's, newest first: %s.", strings.Join(lines, ", "))
	case total > 0:
		return err.Hintf("This project has none. `draftbox ls` lists the others, and `draftbox create` makes one.")
	}
	return err.Hintf("There is none yet. `draftbox create` makes one, and so do `draftbox run` and `draftbox agent`.")
}

// withNearestSandbox adds to the manager's word that there is no such sandbox.
func withNearestSandbox(ctx context.Context, err error) error {
	known, ok := errors.AsType[*api.Error](err)
	if !ok || known.Code != api.CodeNotFound {
		return err
	}
	name, notQuoted := strconv.Unquote(strings.TrimPrefix(known.Detail, "there is no sandbox "))
	if notQuoted != nil {
		return err
	}
	sandboxes, _ := ifRunning(ctx, (*client.Client).Sandboxes)
	var names []string
	for _, s := range sandboxes {
		if s.Name != name {
			names = append(names, s.Name)
		}
	}
	return suggest(known, "", name, names)
}

// shellHint is for a command that was not found because it is a whole line of a shell.
func shellHint(run api.Run, note api.Warning) string {
	if note.Code != "command_not_found" || len(run.Command) != 1 || !strings.ContainsAny(string(run.Command[0]), " \t\n|&;<>$`*") {
		return ""
	}
	return "No shell reads the command. For one that does, write: -- " + commandLine([]string{"sh", "-c", string(run.Command[0])})
}

// habitHint names our way of doing what other sandboxes' short flags do.
func habitHint(cmd *cobra.Command, letter string) string {
	if cmd.Flags().Lookup("workdir") == nil {
		return ""
	}
	switch letter {
	case "i":
		return "Input is always passed on, and at a terminal the command gets one, so leave out -i and -t."
	case "p":
		return "`draftbox port NAME [HOSTPORT:]PORT` forwards a port of a running sandbox."
	case "v":
		if cmd.Flags().Lookup("mount") == nil {
			return "`draftbox mount NAME --ro HOST:GUEST` shows a host path."
		}
		return "`--mount HOST:GUEST[:ro|rw]` shows a host path. The project is there already."
	}
	return ""
}

// errNotAGrant proposes the grant that a host was most likely meant as.
func errNotAGrant(arg string) error {
	err := api.Errorf(api.CodeInvalidRequest, "%q is not a grant", arg)
	const kinds = "A grant starts with net:egress:, net:host:, cmd:, tool: or profile:."
	if grant := grantForHost(arg); grant != "" {
		return err.Hintf("Did you mean `%s`? %s", commandLine([]string{grant}), kinds)
	}
	return err.Hintf("%s Quote one that has several words, as in 'cmd:git push'.", kinds)
}

// grantForHost takes HOST, HOST:PORT or a URL, and returns "" for anything else.
func grantForHost(arg string) string {
	if !strings.Contains(arg, "://") {
		arg = "https://" + arg
	}
	link, err := url.Parse(arg)
	if err != nil || link.User != nil || strings.Contains(link.Hostname(), ":") {
		return ""
	}
	port := cmp.Or(link.Port(), map[string]string{"http": "80", "https": "443"}[link.Scheme])
	switch host := link.Hostname(); {
	case port == "":
	case host == "localhost" || host == "127.0.0.1":
		return "net:host:" + port
	case strings.Contains(host, "."):
		return "net:egress:" + host + ":" + port
	}
	return ""
}
