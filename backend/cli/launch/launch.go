// Package launch starts programs on the user's desktop, for the CLI and the app.
package launch

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

// CheckDisplay fails where a window has nowhere to open.
func CheckDisplay() error {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "" {
		return nil
	}
	return api.Errorf(api.CodeUnavailable, "there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set").
		Hintf("`draftbox ui` prints a link to the same UI for a browser.")
}

// Detached starts a program that outlives this one. The channel gets its end.
func Detached(cmd *exec.Cmd) (<-chan error, error) {
	program.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	return ended, nil
}

// Browser opens an http or https link in the user's browser.
func Browser(link string) error {
	link, err := webLink(link)
	if err != nil {
		return err
	}
	ended, err := Detached(opener(link))
	if err == nil {
		// An opener fails at once, but may succeed only when the browser closes.
		select {
		case err = <-ended:
		case <-time.After(500 * time.Millisecond):
		}
	}
	if err != nil {
		return api.Errorf(api.CodeUnavailable, "the browser did not open: %v", err).
			Hintf("Set a default browser, or paste the link into one.")
	}
	return nil
}

// webLink refuses all other schemes, since an opener would run a file or another
// program for them. Links come from sandboxes too.
func webLink(link string) (string, error) {
	const longest = 16 << 10
	parsed, err := url.Parse(link)
	if err != nil || len(link) > longest || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return "", api.Errorf(api.CodeInvalidRequest, "%.200q is not a link to a web page", link).
			Hintf("Only http and https links of up to 16 KiB are opened.")
	}
	// A query is left as it came, and some openers split their argument.
	return strings.NewReplacer(" ", "%20", `"`, "%22", `\`, "%5C", "`", "%60").Replace(parsed.String()), nil
}

func opener(link string) *exec.Cmd {
	switch runtime.GOOS {
	case "darwin":
		return exec.Command("/usr/bin/open", link)
	case "windows":
		return exec.Command(filepath.Join(os.Getenv("SystemRoot"), "System32", "rundll32.exe"), "url.dll,FileProtocolHandler", link)
	}
	return exec.Command("xdg-open", link)
}
