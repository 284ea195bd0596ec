package main

import (
	"slices"

	"github.com/draftbox-dev/draftbox/backend/cli/help"
)

// withPrograms adds the other programs to the commands. The app shares its name, and so its page, with `draftbox app`.
func withPrograms(commands []help.Page) []help.Page {
	pages := append(slices.Clone(commands), managerPage(), guestPage())
	app := &pages[slices.IndexFunc(pages, func(p help.Page) bool { return p.Path == "draftbox app" })]
	app.Usage = append(slices.Clone(app.Usage), "draftbox-app [ROUTE]")
	return pages
}

func managerPage() help.Page {
	return help.Page{
		Path: "draftboxd", Summary: "The manager of Draftbox's sandboxes", Usage: []string{"draftboxd [flags]"},
		Text: help.Blocks(`The manager decides what sandboxes may do, keeps the records, makes their outgoing connections and alone writes to
the project. It serves the HTTP API, MCP and the UI on the loopback, and on a socket that only its owner can open.

draftbox and the app start it on demand, and it then exits after 15 minutes with nothing to do. There is no service to install, and it needs no
root. ` + "`draftbox serve`" + ` runs it in the foreground, where it prints its base URL. Sandboxes outlive it.`),
		Flags: []help.List{{Title: "Flags", Items: []help.Item{
			{Name: "--port N", Text: "the loopback port (default: the last one used, 7717, or a free one)"},
			{Name: "--idle-exit DURATION", Text: "exit after this long with nothing to do (default: never, or 15m on demand)"},
			{Name: "--machine-idle DURATION", Text: "stop a machine after this long with nothing to do, or with 0 never (default: 30m)"},
			{Name: "--log-level LEVEL", Text: "debug, info, warn or error (default: info)"},
			{Name: "--state DIR", Text: "the folder of the database and the drafts"},
			{Name: "--config DIR", Text: "the folder of the profiles"},
			{Name: "--on-demand", Text: "report on stdout in JSON, and leave quietly if a manager runs already"},
			{Name: "--replace WHICH", Text: "which running manager to replace: none, older if that loses nothing, or any that is not newer (default: older, or none on demand)"},
			{Name: "--version", Text: "print the version and exit"},
			{Name: "--openapi", Text: "print the OpenAPI document and exit"},
		}}},
	}
}

func guestPage() help.Page {
	return help.Page{
		Path: "draftbox-guest", Summary: "The supervisor of a machine, and PID 1 in each sandbox",
		Usage: []string{"draftbox-guest start|connect|takeover|stop DIR", "draftbox-guest hold DIR [--idle-exit DURATION]", "draftbox-guest version"},
		Text: help.Blocks(`The guest mounts drafts, starts sandboxes with bubblewrap, sets their limits and keeps the output of their runs. The manager
runs it, and copies it to other machines, so you have no need to. It exits once it has neither a manager nor a running sandbox.

  start      start the guest that keeps its state in DIR
  connect    start it, and relay stdin and stdout to it
  takeover   connect, and end the relay that took over before
  stop       end it, with its sandboxes
  hold       be the first process of a pod whose guest is in DIR
  version    print the version of its protocol`),
	}
}
