package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// addBranchFlags gives apply its other form, which brings commits and no files.
func addBranchFlags(cmd *cobra.Command, asJSON *bool) {
	var request api.CreateBranch
	flags, applyFiles := cmd.Flags(), cmd.RunE
	flags.StringVar(&request.Branch, "branch", "", "bring the draft's commits over as this `BRANCH`, and write no files")
	flags.BoolVar(&request.Sign, "sign", false, "with --branch, sign the commits with your git settings")
	flags.BoolVar(&request.Force, "force", false, "with --branch, replace a branch that has commits which the draft lacks")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch given := flags.Changed("branch"); {
		case !given && (request.Sign || request.Force):
			return usageError(cmd, "--sign and --force need --branch")
		case !given:
			return applyFiles(cmd, args)
		case len(args) > 1 || flags.Changed("patch") || flags.Changed("review") || flags.Changed("take"):
			return usageError(cmd, "--branch brings whole commits, so it takes no PATH, --patch, --review or --take")
		}
		return withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			made, err := manager.Branch(ctx, args[0], request)
			if err != nil {
				return err
			} else if *asJSON {
				return printJSON(made)
			}
			reportBranch(made)
			return printLine(visible(made.Push))
		})(cmd, args)
	}
}

func reportBranch(made api.Branch) {
	say(os.Stderr, "branch %s is at %.12s, with %s", made.Branch, made.Commit, count(made.Commits, "new commit"))
	if made.Replaced != "" {
		say(os.Stderr, "it was at %.12s, which is no longer in its history", made.Replaced)
	}
	var flags, leftovers []string
	for _, flag := range made.Flags {
		flags = append(flags, fmt.Sprintf("check %s: %s", quotePath(string(flag.Path)), flag.Message))
	}
	sayFirst(os.Stderr, flags, 4*few, "more flag")
	for _, path := range made.Leftovers {
		leftovers = append(leftovers, quotePath(string(path)))
	}
	if len(leftovers) > 0 {
		say(os.Stderr, "warning: the branch lacks uncommitted changes to %s", some(leftovers, len(leftovers)))
	}
	if made.Elsewhere {
		say(os.Stderr, "warning: the draft's repository has more: on other branches, or in stashes, worktrees, submodules or LFS")
	}
}
