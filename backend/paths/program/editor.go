package program

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// EditorVar names the variable that chooses the editor, ahead of VISUAL and EDITOR.
const EditorVar = "DRAFTBOX_EDITOR"

const editorHint = "Set " + EditorVar + " to an editor that opens a folder, such as `code`, or open %s yourself."

// windowed lists the editors that need no terminal, in the order in which they are looked for.
var windowed = []string{"code", "cursor", "zed", "zeditor", "codium", "windsurf", "subl", "idea", "kate", "gvim", "mvim"}

// Editor returns the command that opens a folder in the user's editor. No shell
// reads the setting. Without a terminal, VISUAL and EDITOR must name one that has a window.
func (f Finder) Editor(dir string, terminal bool) (*exec.Cmd, error) {
	for _, variable := range []string{EditorVar, "VISUAL", "EDITOR"} {
		words := f.split(os.Getenv(variable))
		if len(words) == 0 {
			continue
		}
		name := strings.ToLower(filepath.Base(words[0]))
		if slices.Contains(windowed, strings.TrimSuffix(name, filepath.Ext(name))) {
			// Those are there for git's sake.
			words = slices.DeleteFunc(words, func(arg string) bool { return arg == "--wait" || arg == "-w" })
		} else if !terminal && variable != EditorVar {
			continue
		}
		found := f.Find(words[0])
		if found == "" {
			return nil, api.Errorf(api.CodeUnavailable, "%s names %q, which is no program outside the project", variable, words[0]).Hintf(editorHint, dir)
		}
		return f.command(found, words[1:], dir), nil
	}
	for _, name := range windowed {
		if found := f.Find(name); found != "" {
			return f.command(found, nil, dir), nil
		}
	}
	return nil, api.Errorf(api.CodeUnavailable, "no editor was found").Hintf(editorHint, dir)
}

func (f Finder) split(setting string) []string {
	if setting = strings.TrimSpace(setting); setting != "" && f.Find(setting) != "" {
		return []string{setting}
	}
	words := regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`).FindAllString(setting, -1)
	for i := range words {
		words[i] = strings.Trim(words[i], `"'`)
	}
	return words
}

func (f Finder) command(program string, args []string, dir string) *exec.Cmd {
	folder := dir
	if ending := strings.ToLower(filepath.Ext(program)); ending == ".cmd" || ending == ".bat" {
		// Windows hands a script's arguments to its shell, which would read an & in the path.
		folder = "."
	}
	cmd := exec.Command(program, append(args, folder)...) //nolint:noctx // An editor outlives the request.
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "PATH="+f.Path())
	if hostpath.This == hostpath.Windows {
		// Or a program would be looked for in the draft first.
		cmd.Env = append(cmd.Env, "NoDefaultCurrentDirectoryInExePath=1")
	}
	return cmd
}

// EditorFailed explains the failure of an [Finder.Editor]'s command.
func EditorFailed(cmd *exec.Cmd, err error) error {
	return api.Errorf(api.CodeUnavailable, "the editor %q failed: %v", cmd.Path, err).Hintf(editorHint, cmd.Dir)
}

// OpenInWindow starts the editor on a folder, and returns its name.
func (f Finder) OpenInWindow(dir string) (string, error) {
	cmd, err := f.Editor(dir, false)
	if err != nil {
		return "", err
	}
	if err = cmd.Start(); err == nil {
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		// An editor fails at once, but may succeed only when its window closes.
		select {
		case err = <-ended:
		case <-time.After(500 * time.Millisecond):
		}
	}
	if err != nil {
		return "", EditorFailed(cmd, err)
	}
	return filepath.Base(cmd.Path), nil
}
