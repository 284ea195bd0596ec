package login

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/paths"
)

// writtenBy marks an entry that Draftbox may replace or remove.
const writtenBy = "Written by Draftbox, which replaces this file."

// command names the program only as an argument, since systemd refuses a
// quote in a program's path, and env would take one with = for a variable.
func (e Entry) command(escape func(string) string) string {
	words := []string{"/usr/bin/env"}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		words = append(words, `"`+escape(name+"="+e.Env[name])+`"`)
	}
	return strings.Join(append(words, "/bin/sh", "-c", `"`+escape(`exec "$0" serve`)+`"`, `"`+escape(e.Program)+`"`), " ")
}

// SystemdUnit is the entry as a user's service.
func (e Entry) SystemdUnit() string {
	return `[Unit]
# ` + writtenBy + `
Description=Draftbox's manager

[Service]
ExecStart=` + e.command(strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`, `$`, `$$`).Replace) + `
Restart=on-failure
# It exits with 1 where a manager runs already.
RestartPreventExitStatus=1
# Sandboxes outlive the manager.
KillMode=process

[Install]
WantedBy=default.target
`
}

// DesktopFile is the entry for a desktop's autostart folder, where a backslash is unescaped twice.
func (e Entry) DesktopFile() string {
	return `[Desktop Entry]
# ` + writtenBy + `
Type=Application
Name=Draftbox's manager
NoDisplay=true
Exec=` + e.command(strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", `$`, `\\$`, `%`, `%%`).Replace) + "\n"
}

// LaunchAgent is the entry as launchd's property list.
func (e Entry) LaunchAgent() string {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	var env strings.Builder
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		fmt.Fprintf(&env, "\t\t<key>%s</key><string>%s</string>\n", name, escape(e.Env[name]))
	}
	return `<?xml version="1.0" encoding="UTF-8"?>
<!-- ` + writtenBy + ` -->
<plist version="1.0">
<dict>
	<key>Label</key><string>dev.` + e.name() + `.manager</string>
	<key>ProgramArguments</key><array><string>` + escape(e.Program) + `</string><string>serve</string></array>
	<key>EnvironmentVariables</key>
	<dict>
` + env.String() + `	</dict>
	<key>RunAtLoad</key><true/>
	<key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`
}

// RunValue is the entry as a command of Windows's Run key. `serve` would keep a
// console open, so it starts a manager on demand, which stays while a token is valid.
func (e Entry) RunValue() (string, error) {
	const longest = 260
	value, home := `"`+e.Program+`" endpoint`, e.Env[paths.HomeVar]
	if home != "" {
		value = `cmd.exe /d /v:off /c set "` + paths.HomeVar + `=` + home + `" && ` + value
	}
	if strings.ContainsAny(e.Program+home, `"%`) || len([]rune(value)) > longest {
		return "", errors.New(`its command may have 260 characters, and no " or % in a path`)
	}
	return value, nil
}
