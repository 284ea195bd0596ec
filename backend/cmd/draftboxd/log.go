package main

import (
	"log/slog"
	"os"
	"runtime/debug"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/tracing"
	"github.com/draftbox-dev/draftbox/guest/logfile"
)

// logLevelVar sets --log-level for a manager that is started on demand.
const logLevelVar = "DRAFTBOX_LOG_LEVEL"

func parseLevel(text string) (slog.Level, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "debug":
		return slog.LevelDebug, nil
	case "info", "":
		return slog.LevelInfo, nil
	case "warn", "warning":
		return slog.LevelWarn, nil
	case "error":
		return slog.LevelError, nil
	}
	return 0, api.Errorf(api.CodeInvalidRequest, "%.40q is no level for --log-level or %s", text, logLevelVar).Hintf("Give debug, info, warn or error.")
}

// openLog writes to stderr too, unless that is the log itself, as it is on demand.
func openLog(home paths.Home, level slog.Level) *slog.Logger {
	stderr, _ := os.Stderr.Stat()
	log, _ := os.Stat(home.Log())
	writer := &logfile.Writer{Path: home.Log(), Echo: stderr == nil || log == nil || !os.SameFile(stderr, log)}
	if writer.Echo {
		if file, err := logfile.Open(home.Log()); err == nil {
			_ = debug.SetCrashOutput(file, debug.CrashOptions{})
			_ = file.Close()
		}
	}
	return slog.New(tracing.Handler{Handler: slog.NewJSONHandler(writer, &slog.HandlerOptions{Level: level, ReplaceAttr: mask.Attr})})
}
