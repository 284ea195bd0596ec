// Command draftboxd is the manager. The CLI starts it on demand, and
// `draftbox serve` runs it in the foreground.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/secret"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
	"github.com/draftbox-dev/draftbox/backend/server"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/tracing"
	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/heap"
)

const quietSpell = 15 * time.Minute

func main() {
	// The heap is so small that the default would collect every few runs.
	debug.SetGCPercent(300)
	program.CompletePath()
	home, homeErr := paths.Find()
	var options server.Options
	flag.StringVar(&home.State, "state", home.State, "the folder of the database and the drafts")
	flag.StringVar(&home.Config, "config", home.Config, "the folder of the profiles")
	flag.IntVar(&options.Port, "port", 0, "the loopback port (default: the last one used, 7717, or a free one)")
	flag.DurationVar(&options.IdleExit, "idle-exit", 0, "exit after this long with nothing to do (default: never, or 15m on demand)")
	machineIdle := flag.String("machine-idle", cmp.Or(os.Getenv(machineIdleVar), "30m"), "stop a machine after this long with nothing to do, or with 0 never; also $"+machineIdleVar)
	logLevel := flag.String("log-level", cmp.Or(os.Getenv(logLevelVar), "info"), "debug logs each request, info the failed ones, warn and error only failures of Draftbox's; also $"+logLevelVar)
	onDemand := flag.Bool("on-demand", false, "report on stdout in JSON, and leave quietly if a manager runs already")
	replace := flag.String("replace", "", "which running manager to replace: none, older if that loses nothing, or any that is not newer (default: older, or none on demand)")
	version := flag.Bool("version", false, "print the version and exit")
	openAPI := flag.Bool("openapi", false, "print the OpenAPI document and exit")
	flag.Parse()

	ready := func(endpoint string) { fmt.Println(endpoint) }
	if options.Foreground = !*onDemand; *onDemand {
		ready, *replace = func(string) { report(nil) }, cmp.Or(*replace, "none")
		if options.IdleExit == 0 {
			options.IdleExit = quietSpell
		}
	}
	displace, err := displacer(home, *replace)
	switch {
	case err != nil:
	case *version:
		fmt.Println("draftboxd", api.Version)
	case *openAPI:
		var document []byte
		document, err = server.OpenAPI()
		fmt.Printf("%s\n", document)
	case flag.NArg() > 0:
		err = api.Errorf(api.CodeInvalidRequest, "there is no use for the argument %q", flag.Arg(0)).Hintf("Name a port as in --port 7717.")
	case options.Port < 0 || options.Port > 65535:
		err = api.Errorf(api.CodeInvalidRequest, "there is no port %d", options.Port).Hintf("Choose one from 1 to 65535.")
	case options.IdleExit != 0 && options.IdleExit < time.Millisecond:
		err = api.Errorf(api.CodeInvalidRequest, "--idle-exit %s is too short", options.IdleExit).Hintf("Give a time such as 15m.")
	case home.State == "":
		err = homeErr
	default:
		err = serve(home, options, displace, *machineIdle, *logLevel, ready)
	}
	if *onDemand && errors.Is(err, server.ErrRunning) {
		report(nil)
	} else if err != nil {
		failure, ok := errors.AsType[*api.Error](err)
		if !ok {
			failure = api.Errorf(api.CodeUnavailable, "the manager cannot run: %v", err).Hintf("Check that you own %s, and that its disk has room.", home.State)
		}
		if *onDemand {
			report(failure)
		}
		// On demand stderr is the log, where each command would note that it kept an older manager.
		if !*onDemand || failure.Code != api.CodeWrongState {
			fmt.Fprintf(os.Stderr, "draftboxd: %s\nhint: %s\n", failure.Detail, failure.Hint)
		}
		os.Exit(1)
	}
}

func displacer(home paths.Home, replace string) (server.Displace, error) {
	switch replace {
	case "none":
		return nil, nil
	case "", "older", "any":
		return func(ctx context.Context) (bool, error) { return client.Displace(ctx, home, replace == "any") }, nil
	}
	return nil, api.Errorf(api.CodeInvalidRequest, "%.40q is no value for --replace", replace).Hintf("Give none, older or any.")
}

// report tells the client that started this process how it went. That client
// may be gone.
func report(failure *api.Error) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	_ = json.NewEncoder(os.Stdout).Encode(failure)
}

func serve(home paths.Home, options server.Options, displace server.Displace, machineIdle, logLevel string, ready func(endpoint string)) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	passphrase := secret.TakePassphrase()
	// net/http quotes there what a server sends unasked, which may echo a secret.
	log.SetOutput(io.Discard)
	parts, err := machines(home, machineIdle)
	if err != nil {
		return err
	}
	level, err := parseLevel(logLevel)
	if err != nil {
		return err
	}
	fault.Dir = filepath.Join(home.State, "faults")
	fault.Listen(nil)
	release, err := server.Claim(ctx, home, displace)
	if err != nil {
		return err
	}
	defer release()
	logger := openLog(home, level)
	options.Tracer = tracing.Open(ctx, logger)
	defer options.Tracer.Close()
	s := server.New(options)
	database, err := store.Open(ctx, home.Database())
	if err != nil {
		return err
	}
	defer database.Close()
	tokens, err := auth.LoadTokens(ctx, database)
	if err != nil {
		return err
	}
	// Only now, since the last manager may have written records until it let go of the home.
	if err := parts.Machine.Load(home.Machine(""), kinds()...); err != nil {
		return err
	}
	parts.Home, parts.Store, parts.Tokens, parts.Log, parts.Passphrase = home, database, tokens, logger, passphrase
	service, err := sandbox.Open(ctx, parts)
	if err != nil {
		return err
	}
	defer service.Close()
	if err := s.Listen(ctx, service); err != nil {
		return err
	}
	ready(s.Endpoint())
	go heap.Trim(ctx)
	return s.Serve()
}
