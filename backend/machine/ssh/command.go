package ssh

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
	"github.com/draftbox-dev/draftbox/backend/machine/steps"
)

// In seconds. sshd answers keep-alives itself, so six that go unanswered are no mere load.
const (
	connectTimeout = 15
	aliveInterval  = 5
)

// overrides undo what a config may set, and would hand the host something or break the
// stream. An older ssh refuses an option that it lacks, so each is given only where it is needed.
var overrides = [][2]string{
	{"RemoteCommand", "none"}, {"PermitLocalCommand", "no"}, {"GSSAPIDelegateCredentials", "no"},
	{"SessionType", "default"}, {"StdinNull", "no"}, {"ForkAfterAuthentication", "no"}, {"ChannelTimeout", "none"},
	// The first SetEnv is the only one, and it cannot be empty.
	{"SetEnv", "DRAFTBOX_SSH=1"},
}

// needed are the variables without which ssh or a ProxyCommand would not work. None is a secret.
var needed = []string{"PATH", "HOME", "USER", "SHELL", "SSH_AUTH_SOCK", "SYSTEMROOT", "PROGRAMDATA", "USERPROFILE"}

func findSSH() (string, error) {
	program, err := exec.LookPath("ssh")
	hint := "Install OpenSSH's client, as with `sudo apt install openssh-client`."
	if runtime.GOOS == "windows" {
		hint = "Add OpenSSH Client under Optional features in Windows's settings."
		if err != nil {
			program, err = exec.LookPath(filepath.Join(cmp.Or(os.Getenv("SYSTEMROOT"), `C:\Windows`), "System32", "OpenSSH", "ssh"))
		}
	}
	if err != nil {
		return "", unreachable("ssh is not installed, or is not on the manager's PATH").Hintf("%s If you have it, run `draftbox shutdown` and try again.", hint)
	}
	return program, nil
}

// sshCommand returns what makes an ssh to the host. It reads the config anew each time, so that a mended one counts.
func sshCommand(ctx context.Context, a api.SSHAddress) (func(context.Context) *exec.Cmd, error) {
	program, err := findSSH()
	if err != nil {
		return nil, err
	}
	// The spec may have been edited since it was checked.
	if err := checkHost(a.Host); err != nil {
		return nil, err
	}
	var config []string
	if a.Config != "" {
		config = []string{"-F", a.Config}
	}
	command := func(ctx context.Context, env []string, args ...[]string) *exec.Cmd {
		cmd := shell.Command(ctx, program, slices.Concat(config, slices.Concat(args...))...)
		// The ssh of a ProxyJump is not told of BatchMode.
		cmd.Env = append(slices.Clip(env), "SSH_ASKPASS_REQUIRE=never")
		shell.EndWhole(cmd)
		return cmd
	}

	ctx, cancel := context.WithTimeoutCause(ctx, shell.GreetWithin, shell.ErrTimedOut)
	defer cancel()
	var stdout shell.Capped
	var said []string
	stderr := &steps.LineWriter{Each: func(line string) { said = append(said[max(0, len(said)-2):], steps.Clean(line)) }}
	dump := command(ctx, os.Environ(), []string{"-G", "-T", "--", a.Host})
	dump.Stdout, dump.Stderr = &stdout, stderr
	if err := shell.Run(dump); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		stderr.Flush()
		return nil, unreachable("ssh cannot use its config for %s: %s", a.Host, cmp.Or(strings.Join(said, "; "), err.Error())).
			Hintf("Correct that, so that `%s` works.", byHand(a))
	}
	s := parseSettings(string(stdout.Data))
	if err := s.checkJump(a.Config); err != nil {
		return nil, err
	}
	return func(life context.Context) *exec.Cmd {
		return command(life, s.environ(os.Environ()), shell.Options, s.options(), []string{"--", a.Host, login})
	}, nil
}

// settings is what `ssh -G` makes of the user's config, by the option's name in lower case.
type settings map[string][]string

func parseSettings(dump string) settings {
	s := settings{}
	for line := range strings.Lines(dump) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		name = strings.ToLower(name)
		s[name] = append(s[name], value)
	}
	return s
}

// checkJump refuses a config's path that is more than a word to a shell, since ssh puts it unquoted in the command of a ProxyJump.
func (s settings) checkJump(config string) error {
	if runtime.GOOS == "windows" || len(s["proxyjump"]) == 0 || !strings.ContainsAny(config, " \t\n\\'\"`$;&|<>(){}[]*?%") {
		return nil
	}
	return unreachable("with ProxyJump, ssh would have a shell read the path of its config, %.200q", config).
		Hintf("Give --ssh-config a path without spaces or a shell's special characters.")
}

func (s settings) seconds(name string, otherwise int) int {
	if n, _ := strconv.Atoi(strings.Join(s[name], "")); n > 0 {
		return n
	}
	return otherwise
}

func (s settings) options() []string {
	args := []string{
		"-o", "ConnectTimeout=" + strconv.Itoa(s.seconds("connecttimeout", connectTimeout)),
		"-o", "ServerAliveInterval=" + strconv.Itoa(min(aliveInterval, s.seconds("serveraliveinterval", aliveInterval))),
		"-o", "ServerAliveCountMax=5",
	}
	for _, o := range overrides {
		if values := s[strings.ToLower(o[0])]; len(values) > 0 && values[0] != o[1] {
			args = append(args, "-o", o[0]+"="+o[1])
		}
	}
	return args
}

// environ leaves out what SendEnv names, since no option can undo that.
func (s settings) environ(env []string) []string {
	return slices.DeleteFunc(env, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !slices.Contains(needed, strings.ToUpper(name)) && slices.ContainsFunc(s["sendenv"], func(pattern string) bool {
			sent, err := path.Match(pattern, name)
			return sent || err != nil && pattern == name
		})
	})
}
