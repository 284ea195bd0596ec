//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A job is real work on a real project.
type job struct {
	name string
	// fill is a script that puts the project in the current folder. $1 is this repository. It downloads nothing.
	fill string
	// script is timed. It must leave nothing that spares the next sample any work.
	script string
	target float64
}

var jobs = []job{
	{
		name: "go build", target: 1.05,
		fill: `cp -R "$(GOPROXY=off go -C "$1" list -m -f '{{.Dir}}' github.com/goccy/go-yaml)/." .; chmod -R u+w .`,
		// A flag that is new each time, and changes nothing, misses the cache for the project's own packages alone.
		script: `CGO_ENABLED=0 GOPROXY=off go build -gcflags=-D=/$(date +%s%N) ./...`,
	},
	{
		name: "npm ci && npm test", target: 1.1,
		// The SDK, with those of its tests that need no manager, and its part of the UI's lock file.
		fill: `cp -R "$1/frontend/sdk/src" "$1/frontend/sdk/package.json" "$1/frontend/package-lock.json" "$1/frontend/.npmrc" .
			vitest=$(node -p 'require(process.argv[1]).devDependencies.vitest' "$1/frontend/package.json")
			npm pkg set "devDependencies.vitest=$vitest" 'scripts.test=vitest run src/query.test.ts src/stream.test.ts'
			npm install --package-lock-only --offline --no-audit --no-fund
			echo node_modules >.gitignore`,
		script: `npm ci --offline --no-audit --no-fund --no-update-notifier && npm test --no-update-notifier`,
	},
	{
		name: "python -m compileall", target: 1.1,
		fill: `mkdir lib
			tar -C "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" -hcf - --exclude=site-packages --exclude=test --exclude=tests \
				--exclude=__pycache__ --exclude=lib-dynload --exclude='config-*' . | tar -C lib -xf -
			test -f lib/os.py`,
		script: `python3 -m compileall -f -q lib`,
	},
}

// benchWork runs each job on the host, in a sandbox, and in a second copy on the host, which shows the noise.
func (l *lab) benchWork(ctx context.Context, s settings) (err error) {
	repository, err := os.Getwd()
	if err != nil {
		return err
	}
	var results []*result
	for i, j := range jobs {
		fmt.Fprintln(os.Stderr, "Measuring", j.name)
		r, control := &result{name: j.name, against: "host", target: j.target}, &result{name: "  the host again", against: "host"}
		name := fmt.Sprint("job-", i)
		dir := filepath.Join(l.dir, name)
		_, failure := l.time(ctx, l.dir, "sh", "-ec", `mkdir "$2"; cd "$2"; `+j.fill+"\n"+`cp -a . "$2-again"`, "sh", repository, dir)
		if failure == nil {
			_, failure = l.time(ctx, dir, l.draftbox, "create", "--name", name, "--project", dir)
		}
		if command := []string{"sh", "-ec", j.script}; failure == nil {
			failure = alternate(ctx, s, s.pairs, side{l.timer(ctx, dir, l.in(name, command...)...), &r.ours},
				side{l.timer(ctx, dir, command...), &r.baseline}, side{l.timer(ctx, dir+"-again", command...), &control.ours})
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", j.name, failure))
			continue
		}
		control.baseline, results = r.baseline, append(results, r, control)
	}
	return errors.Join(err, report(fmt.Sprintf("%d pairs of each whole process.", s.pairs), results...))
}
