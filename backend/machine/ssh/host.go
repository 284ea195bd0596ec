package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/machine/shell"
)

const (
	greeting = "draftbox-host"
	// login is all that the user's own shell reads, and means the same to fish and csh. Scripts follow
	// on stdin, one a line, and only after the greeting, so that no start-up file can read them.
	login = `exec /bin/sh -c 'echo; echo ` + greeting + `; while IFS= read -r script; do eval "$script"; done'`

	factMarker = "draftbox-fact"
	// survey changes nothing. $base is the folder that was asked for, and $own this machine's name in it.
	survey = `umask 077; say() { printf '` + factMarker + ` %s %s\n' "$1" "$2"; };
say system "$(uname -sm)";
case $base in /*) ;; *) base=$HOME/$base ;; esac; dir=$base/$own; say base "$base";
near=$dir; while [ ! -e "$near" ]; do case $near in /*/*) near=${near%/*} ;; *) near=/ ;; esac; done; say near "$near";
say real "$(cd -P "$near" 2>/dev/null && pwd)";
if [ -L "$dir" ] || { [ -e "$dir" ] && [ ! -O "$dir" ]; }; then say folder foreign;
elif [ -d "$dir" ]; then say folder own; say installed "$(cd "$dir" && echo ` + shell.Installed + `)"; fi;
say lacks "$(for tool in bwrap gzip ` + basicTools + `; do command -v $tool >/dev/null || printf '%s ' $tool; done)";
read -r boot </proc/sys/kernel/random/boot_id; say boot "$boot";
read -r _ memory _ </proc/meminfo; say memory "$memory";
say cpus "$(nproc 2>/dev/null || { set -- /sys/devices/system/cpu/cpu[0-9]*; echo $#; })";
say disk "$(stat -f -c '%b %S %T' "$near" 2>/dev/null)";
[ -z "$XDG_SESSION_ID" ] || [ -O / ] || [ -e "/var/lib/systemd/linger/$USER" ] || say lingers no;`
	// trial writes and runs a file as near to the folder as it can without making that.
	trial = `file=$near/.$own; if (set -C; echo 'exit 0' >"$file") 2>/dev/null;
then chmod 700 "$file"; "$file" 2>/dev/null || say trial noexec; rm -f "$file"; else say trial unwritable; fi;`
	basicTools = "uname cat chmod ln mkdir mv rm wc"

	// enter comes before any script that works in the folder.
	enter = `mkdir -p "$dir" && cd -P "$dir" || exit 1; [ -O . ] || exit 1; `
)

// A visit is a shell on the host, which waits for one more script.
type visit struct {
	*shell.Session
	facts
}

// open surveys the host, with a further script for that.
func open(ctx context.Context, spec machine.Spec, further string, heard func(string)) (visit, error) {
	a := *spec.Address.SSH
	command, err := sshCommand(ctx, a)
	if err != nil {
		return visit{}, explain(a, "", err)
	}
	f := facts{}
	script := fmt.Sprintf("base=%s; own=%s; %s %s say end .", quote(a.Dir), quote(folderName(spec)), survey, further)
	s, err := shell.Open(ctx, command, heard, func(s *shell.Session) error {
		if _, err := s.Await(greeting); err != nil {
			return err
		}
		if err := send(s, script); err != nil {
			return err
		}
		for f["end"] == "" {
			said, err := s.Await(factMarker)
			if err != nil {
				return err
			}
			name, value, _ := strings.Cut(said, " ")
			f[name] = value
		}
		return nil
	})
	if failure, ok := errors.AsType[*shell.Failure](err); ok && !bySSH(failure) {
		// Nothing was learnt of what runs there.
		return visit{}, unreachable("%s lets you in, but runs no sh: %v", a.Host, failure).
			Hintf("It must be Linux, with a login shell that runs commands. Try `%s uname`.", byHand(a))
	}
	return visit{s, f}, explain(a, "", err)
}

func send(w io.Writer, script string) error {
	_, err := io.WriteString(w, strings.ReplaceAll(script, "\n", " ")+"\n")
	return err
}

// folderName keeps the machines of different homes apart on one host.
func folderName(spec machine.Spec) string { return "draftbox-" + spec.ID }
