package lima

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/machine/shell"
)

// sshd answers keep-alives itself, so half a minute without one is a hang and not mere load.
var sshTimes = []string{"-o", "ConnectTimeout=30", "-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=5"}

const (
	greeting = "draftbox-vm"
	// preamble opens every session, in Draftbox's folder in the VM. It prints a greeting with
	// the time and what is installed, and reads a line: empty, or the time to set the clock to.
	preamble = `cd "$HOME/.draftbox" 2>/dev/null || { mkdir -m 700 "$HOME/.draftbox" && cd "$HOME/.draftbox"; } || exit; ` +
		`echo; echo ` + greeting + ` $(date +%s) provisioned-* ` + shell.Installed + `; read -r now || exit; ` +
		`[ -z "$now" ] || sudo -n date -u -s "@$now" >/dev/null </dev/null; `

	// maxSkew is how far the VM's clock may seem to be off, with the greeting's own delay.
	maxSkew = 3 * time.Second
)

// open starts a shell command in the VM, after setting the clock if that is wrong, and
// returns what is installed there. ctx bounds only the opening. heard gets each line on stderr.
func (d *Driver) open(ctx context.Context, t tools, command string, heard func(string)) (s *shell.Session, files []string, err error) {
	l := d.layout()
	args := slices.Concat([]string{"-F", l.file(sshConfig)}, shell.Options, sshTimes, []string{"lima-" + l.instance, preamble + command})
	s, err = shell.Open(ctx, func(life context.Context) *exec.Cmd { return d.command(life, t, t.ssh, args...) }, heard, func(s *shell.Session) error {
		said, err := s.Await(greeting)
		if err != nil {
			return err
		}
		clock, installed, _ := strings.Cut(said, " ")
		files = strings.Fields(installed)
		var answer string
		now := time.Now()
		seconds, _ := strconv.ParseInt(clock, 10, 64)
		if skew := now.Sub(time.Unix(seconds, 0)); skew.Abs() > maxSkew {
			d.progress.Note(fmt.Sprintf("Setting the VM's clock, which is off by %v", skew.Abs().Round(time.Second)))
			answer = fmt.Sprintf("%d.%09d", now.Unix(), now.Nanosecond())
		}
		_, err = fmt.Fprintln(s, answer)
		return err
	})
	return s, files, err
}

// remote runs a shell command in the VM to its end, and shows what it prints.
func (d *Driver) remote(ctx context.Context, t tools, within time.Duration, command string, input io.Reader) error {
	s, _, err := d.open(ctx, t, command, d.progress.Say)
	if err != nil {
		return err
	}
	return s.Finish(ctx, within, input, d.progress.Say)
}

// probe returns what is installed in a VM that answers, and leaves its clock right.
func (d *Driver) probe(ctx context.Context, t tools) ([]string, error) {
	var last string
	s, files, err := d.open(ctx, t, "true", func(line string) { last = line })
	if err != nil {
		return nil, err
	}
	if s.Finish(ctx, shell.GreetWithin, strings.NewReader(""), func(string) {}) == nil && last != "" {
		// As that the clock could not be set.
		d.progress.Note(last)
	}
	return files, nil
}
