package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const aGrant = "a grant, such as net:egress:example.com:443"

// grantOptions are the flags that choose a grant's scope.
type grantOptions struct {
	project string
	always  bool
}

func (o *grantOptions) register(cmd *cobra.Command) {
	projectFlag(cmd, &o.project)
	cmd.Flags().BoolVar(&o.always, "always", false, "for every sandbox of every project")
}

// split returns the scope, and the arguments that are grants. A sandbox's name has no colon.
func (o *grantOptions) split(cmd *cobra.Command, args []string) (scope api.CreateGrant, grants []string, err error) {
	switch err = exclusive(cmd, "project", "always"); {
	case err != nil:
	case len(args) == 1 && grantForHost(args[0]) != "":
		err = errNotAGrant(args[0])
	case !strings.Contains(args[0], ":") && len(args) == 1:
		err = usageError(cmd, "`%s` needs %s", cmd.CommandPath(), aGrant)
	case !strings.Contains(args[0], ":") && (o.always || o.project != ""):
		err = usageError(cmd, "a sandbox's name excludes --project and --always")
	case !strings.Contains(args[0], ":"):
		scope.Scope, scope.Sandbox, args = api.ScopeSandbox, args[0], args[1:]
	case o.always:
		scope.Scope = api.ScopeAlways
	default:
		var project string
		project, err = findProject(o.project)
		scope.Scope, scope.Project = api.ScopeProject, api.Text(project)
	}
	// Or `allow cmd:git push` would grant all of git.
	if i := slices.IndexFunc(args, func(arg string) bool { return !strings.Contains(arg, ":") || grantForHost(arg) != "" }); i >= 0 && err == nil {
		err = errNotAGrant(args[i])
	}
	return scope, args, err
}

func allowCommand() *cobra.Command {
	var options grantOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use: "allow [NAME] GRANT...", Short: "Grant a host, a port of this computer or a command",
		Long: `Grant something to a sandbox, or without NAME to this project's sandboxes.

  net:egress:HOST:PORT    connections; HOST may start with *. and PORT may be *
  net:host:PORT           this computer's port, on the sandbox's localhost
  cmd:FIRST WORDS         commands that would ask, and start with these words
  tool:SERVER.TOOL        calls that would ask; * stands for any characters
  profile:TOKEN:PROFILE   a profile beyond the ceiling of an agent's token`,
		Example: `  draftbox allow net:egress:example.com:443
  draftbox allow work net:host:5432
  draftbox allow --always 'cmd:git push'`,
		Args: takes(aGrant, many), ValidArgsFunction: completeSandbox,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		request, grants, err := options.split(cmd, args)
		if err != nil {
			return err
		}
		return forEach(grants, func(text string) error {
			request.Grant = text
			grant, err := manager.Allow(ctx, request)
			if err != nil || !asJSON {
				return err
			}
			return printJSON(grant)
		})
	})
	options.register(cmd)
	jsonFlag(cmd, &asJSON)
	return cmd
}

func revokeCommand() *cobra.Command {
	var options grantOptions
	cmd := &cobra.Command{
		Use: "revoke [NAME] GRANT...", Short: "Take a grant back, and cut its connections",
		Long: "Take back what `draftbox allow` granted with the same arguments, or the grants with these ids.",
		Example: `  draftbox revoke net:egress:example.com:443
  draftbox revoke work net:host:5432`,
		Args: takes(aGrant, many), ValidArgsFunction: completeSandbox,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		if !slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "grt_") }) {
			return forEach(args, func(id string) error { return manager.Revoke(ctx, id) })
		}
		scope, grants, err := options.split(cmd, args)
		if err != nil {
			return err
		}
		return forEach(grants, func(text string) error { return revoke(ctx, manager, scope, text) })
	})
	options.register(cmd)
	return cmd
}

func revoke(ctx context.Context, manager *client.Client, scope api.CreateGrant, text string) error {
	found, err := manager.Grants(ctx, scope.Sandbox, text)
	if err != nil {
		return err
	}
	for _, g := range found {
		if g.Scope == scope.Scope && (g.Scope != api.ScopeProject || g.Project == scope.Project) {
			return manager.Revoke(ctx, g.ID)
		}
	}
	missing := api.Errorf(api.CodeNotFound, "%s is not granted with the scope %s", text, strings.TrimSpace(scope.Scope+" "+scope.Sandbox+string(scope.Project)))
	if len(found) == 0 {
		return missing.Hintf("See `draftbox grants`.")
	}
	return missing.Hintf("It is granted with the scope %s, which `draftbox revoke %s` ends.", strings.TrimSpace(found[0].Scope+" "+holderOf(found[0])), found[0].ID)
}

func holderOf(g api.Grant) string { return cmp.Or(g.Sandbox, string(g.Project)) }

func grantsCommand() *cobra.Command {
	var project string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "grants [NAME]", Short: "List all grants, or those that hold for a sandbox",
		Args: takes("", 1), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			grants, err := manager.Grants(ctx, strings.Join(args, ""), "")
			if err == nil && project != "" {
				project, err = findProject(project)
				grants = slices.DeleteFunc(grants, func(g api.Grant) bool { return g.Scope != api.ScopeAlways && string(g.Project) != project })
			}
			if err != nil {
				return err
			}
			return printList(grants, asJSON, "no grants; `draftbox allow` makes one", []string{"ID", "GRANT", "SCOPE", "FOR", "MADE"}, func(g api.Grant) []string {
				return []string{g.ID, literal(g.Grant), g.Scope, cmp.Or(holderOf(g), "-"), ago(g.CreatedAt)}
			})
		}),
	}
	cmd.Flags().StringVar(&project, "project", "", "only those that hold in the project at this `DIR`")
	jsonFlag(cmd, &asJSON)
	return cmd
}
