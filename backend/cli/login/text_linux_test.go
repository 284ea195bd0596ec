package login

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const awkward = `a b'c"d\e$f%g=h<&>` + "`"

func TestSystemdUnitQuotesItsPaths(t *testing.T) {
	unit := Entry{Program: "/" + awkward, Env: map[string]string{"DRAFTBOX_HOME": "/my $state"}}.SystemdUnit()
	want := `ExecStart=/usr/bin/env "DRAFTBOX_HOME=/my $$state" /bin/sh -c "exec \"$$0\" serve" "/a b'c\"d\\e$$f%%g=h<&>` + "`\"\n"
	if !strings.Contains(unit, want) {
		t.Errorf("no %s in\n%s", want, unit)
	}
}

// Once a desktop has undone the file's own escapes, the line is quoted as for a shell.
func TestDesktopFileRunsItsProgram(t *testing.T) {
	program := filepath.Join(t.TempDir(), awkward)
	if err := os.WriteFile(program, []byte("#!/bin/sh\nprintf '%s|' \"$DRAFTBOX_HOME\" \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	file := Entry{Program: program, Env: map[string]string{"DRAFTBOX_HOME": awkward}}.DesktopFile()
	line := strings.NewReplacer(`\\`, `\`, `%%`, `%`).Replace(regexp.MustCompile(`(?m)^Exec=(.*)$`).FindStringSubmatch(file)[1])
	if out, err := exec.CommandContext(t.Context(), "/bin/sh", "-c", line).CombinedOutput(); err != nil || string(out) != awkward+"|serve|" {
		t.Errorf("%s: %q, %v", line, out, err)
	}
}

func TestLaunchAgentIsXML(t *testing.T) {
	var plist struct {
		Args []string `xml:"dict>array>string"`
		Env  []string `xml:"dict>dict>string"`
	}
	err := xml.Unmarshal([]byte(Entry{Program: awkward, Env: map[string]string{"PATH": awkward}}.LaunchAgent()), &plist)
	if err != nil || !slices.Equal(plist.Args, []string{awkward, "serve"}) || !slices.Equal(plist.Env, []string{awkward}) {
		t.Errorf("%+v, %v", plist, err)
	}
}

func TestRunValue(t *testing.T) {
	const program = `C:\Bob's Tools\draftbox.exe`
	for home, want := range map[string]string{
		"":                       `"` + program + `" endpoint`,
		`D:\R & D`:               `cmd.exe /d /v:off /c set "DRAFTBOX_HOME=D:\R & D" && "` + program + `" endpoint`,
		`D:\%TEMP%`:              "",
		`D:\"`:                   "",
		strings.Repeat("x", 260): "",
	} {
		if got, err := (Entry{Program: program, Env: map[string]string{"DRAFTBOX_HOME": home}}).RunValue(); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: %s, %v", home, got, err)
		}
	}
}
