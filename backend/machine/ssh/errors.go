package ssh

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
)

// CodeFailed says that the host was reached, and that something failed there.
const CodeFailed api.Code = "host_failed"

func unreachable(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeMachineUnreachable, format, args...)
}

// byHand is the command with which a user tries the host.
func byHand(a api.SSHAddress) string {
	if a.Config == "" {
		return "ssh " + a.Host
	}
	return "ssh -F " + quote(a.Config) + " " + a.Host
}

// refusals word what ssh says. The first that fits counts. HOST and SSH stand for the host and for [byHand].
var refusals = []struct{ said, cause, hint string }{
	{"IDENTIFICATION HAS CHANGED", "the host key of HOST, or of a jump host, has changed",
		"Someone may be listening in. If its owner confirms the new key, run `SSH`, which says how to forget the old one."},
	{"REVOKED HOST KEY", "the host key of HOST, or of a jump host, is revoked", "Ask its owner for a new one."},
	{"Host key verification failed", "the host key of HOST, or of a jump host, is not known",
		"Run `SSH` once, check the key's fingerprint, and accept it."},
	{"Permission denied (", "HOST accepts none of your keys, and Draftbox cannot ask for a password or passphrase",
		"Install a key with `ssh-copy-id` or unlock it with `ssh-add`, so that `SSH` asks nothing. " +
			"The manager uses the agent that it was started with, until `draftbox shutdown`."},
	{"Too many authentication failures", "HOST gave up before ssh came to the right key", "Set IdentityFile and IdentitiesOnly for it in ssh's config."},
	{"Could not resolve hostname", "a name on the way to HOST does not resolve", "Check its spelling, ssh's config, and your network or VPN."},
	{"Connection refused", "HOST refuses the connection", "Check that sshd runs there, on the port that `SSH` uses."},
}

// explain gives a cause and a fix to the failure of a session. Its code is machine_unreachable unless the host has answered.
func explain(a api.SSHAddress, undone string, err error) error {
	if _, known := errors.AsType[*api.Error](err); err == nil || known || errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, shell.ErrNoisy) {
		return unreachable("the shell on %s prints more than %d KiB as it starts", a.Host, shell.MaxNoise>>10).
			Hintf("Have its start-up files print only on a terminal.")
	}
	if failure, ok := errors.AsType[*shell.Failure](err); ok && !bySSH(failure) {
		return api.Errorf(CodeFailed, "%s on %s: %v", undone, a.Host, failure).Hintf("Check that its folder %s is yours, and that its disk has room.", a.Dir)
	}
	if failure, ok := errors.AsType[*shell.Failure](err); ok {
		words := strings.NewReplacer("HOST", a.Host, "`SSH`", "`"+byHand(a)+"`")
		for _, r := range refusals {
			if at := slices.IndexFunc(failure.Said, func(line string) bool { return strings.Contains(line, r.said) }); at >= 0 {
				return unreachable("%s (%s)", words.Replace(r.cause), strings.Trim(failure.Said[at], "@ .")).Hintf("%s", words.Replace(r.hint))
			}
		}
		// A jump host's or a ProxyCommand's own reason comes before ssh's.
		if n := len(failure.Said); n > 1 {
			err = errors.New(strings.Join(failure.Said[max(0, n-3):], "; "))
		}
	}
	return unreachable("ssh to %s failed: %v", a.Host, err).Hintf("Check your network, and that `%s` works.", byHand(a))
}

// bySSH reports whether ssh itself failed, and not the command on the host.
func bySSH(err error) bool {
	exit, ok := errors.AsType[interface {
		error
		ExitCode() int
	}](err)
	return ok && (exit.ExitCode() < 0 || exit.ExitCode() >= 255)
}
