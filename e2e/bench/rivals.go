//go:build linux

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A rival is another way to run one command in a sandbox.
type rival struct {
	name string
	// flags come between the program and the command. Each @ is its scratch folder.
	flags string
	// bundled says that it reads the command from an OCI bundle.
	bundled bool
}

// The containers get what bare bwrap does: an empty root, with the host's /usr.
var rivals = []rival{
	{name: "srt", flags: "--"},
	{name: "codex", flags: "sandbox --"},
	{name: "podman", flags: "--root @/storage --runroot @/run --tmpdir @/tmp --network-config-dir @/net --storage-driver vfs --runtime crun " +
		"--cgroup-manager cgroupfs --events-backend none run --rm --pull never --cgroups disabled --network none --volume /usr:/usr:ro --rootfs @/root"},
	{name: "crun", flags: "--root @/run --cgroup-manager disabled run --bundle @ bench", bundled: true},
	{name: "runsc", flags: "--root @/run --ignore-cgroups --network none run --bundle @ bench", bundled: true},
}

const bundleConfig = `{
	"ociVersion": "1.0.2", "root": {"path": "root", "readonly": true},
	"process": {"args": %s, "cwd": "/", "env": ["PATH=/usr/bin"], "user": {"uid": 0, "gid": 0}, "noNewPrivileges": true},
	"mounts": [
		{"destination": "/proc", "type": "proc", "source": "proc"},
		{"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
		{"destination": "/usr", "type": "bind", "source": "/usr", "options": ["rbind", "ro"]}
	],
	"linux": {"namespaces": [{"type": "pid"}, {"type": "network"}, {"type": "ipc"}, {"type": "uts"}, {"type": "mount"}]}
}`

// An entrant is a rival in one run. Once it has failed it has no figure.
type entrant struct {
	rival
	program, dir string
	samples      []time.Duration
	err          error
}

func (l *lab) benchRivals(ctx context.Context, s settings) error {
	p, err := l.newProject(ctx, 10)
	if err != nil {
		return err
	}
	// Runsc becomes nobody before it enters its scratch folder.
	if err := os.Chmod(l.dir, 0o711); err != nil {
		return err
	}
	var bare, ours, lone []time.Duration
	turns := []turn{
		l.timer(ctx, p.dir, bareBwrap...).turn(ctx, &bare, apart),
		l.timer(ctx, p.dir, append([]string{l.draftbox}, runTrue(p)...)...).turn(ctx, &ours, apart),
		l.timer(ctx, p.dir, append([]string{l.draftbox}, runNamed(p)...)...).turn(ctx, &lone, apart),
	}
	var entrants []*entrant
	for _, r := range rivals {
		e := &entrant{rival: r, dir: filepath.Join(l.dir, r.name)}
		e.err = e.prepare(ctx, l, p)
		entrants, turns = append(entrants, e), append(turns, func(count int) error {
			if e.err == nil {
				var block repeated
				block, e.err = e.run(ctx, l, p, count, "/bin/true")
				e.samples = append(e.samples, block.Samples...)
			}
			return ctx.Err()
		})
	}
	if err := inTurns(ctx, s.inShortBlocks(), s.few, turns...); err != nil {
		return err
	}
	line := func(name string, samples []time.Duration, target string) string {
		p50 := percentile(samples, 50)
		return fmt.Sprintf("%s\t%s\t%.2f\t%.2f\t%s", name, spread(samples), p50/percentile(bare, 50), p50/percentile(ours, 50), target)
	}
	lines := []string{
		"sandbox\tp50\tp95\tto bwrap\tto draftbox\tslower than draftbox",
		line("bare bwrap", bare, ""), line("draftbox run", ours, ""), line("draftbox run, no spare", lone, ""),
	}
	var missing []string
	for _, e := range entrants {
		if e.err != nil {
			missing = append(missing, fmt.Sprintf("No figure for %s: %s", e.name, strings.Join(strings.Fields(e.err.Error()), " ")))
		} else {
			lines = append(lines, line(e.name, e.samples, verdict(percentile(e.samples, 50) > percentile(ours, 50))))
		}
	}
	return printTable(fmt.Sprintf("%d samples of each whole process that runs true, %v apart. In ms; the ratios are of the p50s.", s.few, apart), append(lines, missing...))
}

// prepare finds the program, makes its folders, and sees that it does run a command.
func (e *entrant) prepare(ctx context.Context, l *lab, p project) (err error) {
	if e.program, err = exec.LookPath(e.name); err != nil {
		// Where the tests keep their coding agents.
		kept, _ := filepath.Glob("build/tools/agents-*[0-9]/bin/" + e.name)
		if len(kept) == 0 {
			return errors.New("it is not on PATH")
		}
		if e.program, err = filepath.Abs(slices.Max(kept)); err != nil {
			return err
		}
	}
	const folders = `umask 022; mkdir "$1"; cd "$1"; mkdir -p home run tmp net root/usr root/proc root/dev; for d in bin lib lib64; do ln -s usr/$d root/$d; done`
	if _, err := l.time(ctx, "/", "sh", "-ec", folders, "sh", e.dir); err != nil {
		return err
	}
	const proof = "it-ran"
	trial, err := e.run(ctx, l, p, 1, "/bin/echo", proof)
	if err == nil && !slices.Contains(strings.Split(trial.Printed, "\n"), proof) {
		err = fmt.Errorf("it did not run echo: %s", trial.Printed)
	}
	return err
}

// run takes one block of samples, in namespaces that end with it.
func (e *entrant) run(ctx context.Context, l *lab, p project, count int, command ...string) (block repeated, _ error) {
	self, err := os.Executable()
	if err != nil {
		return block, err
	}
	args := slices.Concat([]string{"env", "-i", "PATH=" + os.Getenv("PATH"), "HOME=" + e.dir + "/home", "TMPDIR=" + e.dir + "/tmp"},
		secluded(), []string{self, "-repeat", "-n", strconv.Itoa(count), "--", e.program})
	for flag := range strings.FieldsSeq(e.flags) {
		args = append(args, strings.ReplaceAll(flag, "@", e.dir))
	}
	if e.bundled {
		list, _ := json.Marshal(command)
		err = os.WriteFile(filepath.Join(e.dir, "config.json"), fmt.Appendf(nil, bundleConfig, list), 0o600)
	} else {
		args = append(args, command...)
	}
	if err != nil {
		return block, err
	}
	if _, err := l.time(ctx, p.dir, args...); err != nil {
		// What was printed says more than the long command line.
		return block, fmt.Errorf("%.600s", cmp.Or(l.printed(), err.Error()))
	}
	err = json.Unmarshal([]byte(l.printed()), &block)
	return block, err
}
