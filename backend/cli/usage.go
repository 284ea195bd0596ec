package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/spelling"
)

func usageError(cmd *cobra.Command, format string, args ...any) *api.Error {
	return api.Errorf(api.CodeInvalidRequest, format, args...).Hintf("See `%s --help`.", cmd.CommandPath())
}

// suggest puts the nearest spelling, if there is one, before the hint.
func suggest(err *api.Error, prefix, word string, known []string) error {
	if near := spelling.Nearest(word, known); near != "" {
		return err.Hintf("Did you mean `%s%s`? %s", prefix, near, err.Hint)
	}
	return err
}

func flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usageError(cmd, "%v", err)
	}
	if hint := habitHint(cmd, unknown.GetSpecifiedName()); hint != "" {
		return usageError(cmd, "%v", err).Hintf("%s", hint)
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			known = append(known, flag.Name)
		}
	})
	word := unknown.GetSpecifiedName()
	if group := unknown.GetSpecifiedShortnames(); group != "" {
		word = group
	}
	return suggest(usageError(cmd, "%v", err), "--", word, known)
}

func unknownCommand(cmd *cobra.Command, word string) error {
	var known []string
	for _, sub := range cmd.Commands() {
		if slices.Contains(sub.SuggestFor, word) {
			return usageError(cmd, "unknown command %q", word).Hintf("Did you mean `%s`?", sub.CommandPath())
		}
		if !sub.Hidden {
			known = append(known, sub.Name())
		}
	}
	return suggest(usageError(cmd, "unknown command %q", word), cmd.CommandPath()+" ", word, known)
}

// many is the most arguments of a command that takes any number.
const many = 1 << 30

// takes checks the number of arguments, and that none is empty, as an unset
// shell variable would leave it. what names the first, if that is required.
func takes(what string, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case what == aSandbox && len(args) == 0:
			return errNoSandboxNamed(cmd)
		case what != "" && len(args) == 0:
			return usageError(cmd, "`%s` needs %s", cmd.CommandPath(), what)
		case len(args) > most:
			return usageError(cmd, "unexpected argument %q", args[most])
		case slices.Contains(args, ""):
			return usageError(cmd, "an argument is empty")
		}
		return nil
	}
}

// takesBoth is [takes] for a command that needs two arguments.
func takesBoth(first, second string, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			return usageError(cmd, "`%s` needs %s too", cmd.CommandPath(), second)
		}
		return takes(first, most)(cmd, args)
	}
}

const (
	aSandbox = "the name of a sandbox"
	aRun     = "the id of a run"
)

// checkFlags refuses what would otherwise be passed over in silence.
func checkFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if slices.Contains(values, "") {
			err = usageError(cmd, "--%s is empty", flag.Name)
		}
	})
	return err
}

// exclusive refuses more than one of the named flags.
func exclusive(cmd *cobra.Command, names ...string) error {
	var given []string
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() != flag.DefValue {
			given = append(given, "--"+name)
		}
	}
	if len(given) > 1 {
		return usageError(cmd, "%s exclude each other", strings.Join(given, " and "))
	}
	return nil
}
