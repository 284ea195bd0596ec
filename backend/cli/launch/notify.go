package launch

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

// notifier is one way to raise a notification. The text is never part of a script.
type notifier struct {
	name      string
	args, env []string
}

const (
	notifyTitle = "Draftbox needs an answer"
	toastScript = `$ErrorActionPreference = 'Stop'; ` +
		`$m = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]; ` +
		`$x = $m::GetTemplateContent('ToastText02'); $t = $x.GetElementsByTagName('text'); ` +
		`$t.Item(0).InnerText = $env:DRAFTBOX_TITLE; $t.Item(1).InnerText = $env:DRAFTBOX_TEXT; ` +
		`$m::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe').Show([Windows.UI.Notifications.ToastNotification]::new($x))`
)

func notifiers(system, text string) []notifier {
	switch system {
	case "darwin":
		return []notifier{{name: "osascript", args: []string{
			"-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", notifyTitle, text,
		}}}
	case "windows":
		return []notifier{{
			name: "powershell", args: []string{"-NoProfile", "-NonInteractive", "-Command", toastScript},
			env: []string{"DRAFTBOX_TITLE=" + notifyTitle, "DRAFTBOX_TEXT=" + text},
		}}
	}
	// A desktop reads markup in the text, and both programs read backslashes.
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(text)
	quoted := func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `\"`) + `"` }
	const service = "org.freedesktop.Notifications"
	return []notifier{
		{name: "notify-send", args: []string{"--app-name=Draftbox", "--", notifyTitle, text}},
		{name: "gdbus", args: []string{
			"call", "--session", "--dest", service, "--object-path", "/org/freedesktop/Notifications", "--method", service + ".Notify",
			quoted("Draftbox"), "uint32 0", quoted(""), quoted(notifyTitle), quoted(text), "@as []", "@a{sv} {}", "int32 -1",
		}},
	}
}

// Notify raises a desktop notification with one line of text, and reports
// whether the user can be expected to see it.
func Notify(ctx context.Context, finder program.Finder, text string) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	for _, n := range notifiers(runtime.GOOS, text) {
		path := finder.Find(n.name)
		if path == "" {
			continue
		}
		cmd := exec.CommandContext(ctx, path, n.args...)
		cmd.Dir, cmd.Env = filepath.Dir(path), append(append(os.Environ(), "PATH="+finder.Path()), n.env...)
		program.Detach(cmd)
		if cmd.Run() == nil {
			// Over SSH it shows on a screen at which the user may not sit.
			return CheckDisplay() == nil && os.Getenv("SSH_CONNECTION") == ""
		}
	}
	return false
}
