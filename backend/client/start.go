package client

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// startManager returns once a manager listens in home. Of several that are
// started at once, one stays.
func startManager(ctx context.Context, home paths.Home) error {
	program, err := paths.Program("draftboxd")
	if err != nil {
		return err
	}
	failed := func(err error) error {
		return api.Errorf(api.CodeUnavailable, "the manager did not start: %v", err).
			Hintf("Check that you own %s and can write to it, and see %s.", home.State, filepath.Base(home.Log()))
	}
	if err := os.MkdirAll(home.State, 0o700); err != nil {
		return failed(err)
	}
	log, err := os.OpenFile(home.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return failed(err)
	}
	defer log.Close()
	report, reportEnd, err := os.Pipe()
	if err != nil {
		return failed(err)
	}
	defer report.Close()

	cmd := exec.Command(program, "--on-demand", "--state", home.State, "--config", home.Config)
	cmd.Dir, cmd.Stdout, cmd.Stderr = home.State, reportEnd, log
	detach(cmd)
	err = cmd.Start()
	_ = reportEnd.Close()
	if err != nil {
		return failed(err)
	}
	go func() { _ = cmd.Wait() }()
	defer context.AfterFunc(ctx, func() { _ = report.Close() })()

	// The manager writes one line: null, or why it gives up.
	var failure *api.Error
	if err := json.NewDecoder(io.LimitReader(report, 1<<20)).Decode(&failure); err != nil {
		return failed(err)
	}
	if failure != nil {
		return failure
	}
	return nil
}
