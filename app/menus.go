package main

import (
	"context"

	"github.com/wailsapp/wails/v2/pkg/menu"
	"github.com/wailsapp/wails/v2/pkg/menu/keys"
	"github.com/wailsapp/wails/v2/pkg/runtime"
)

// menus builds the menu bar. The page handles its own shortcuts, so its commands
// have no accelerators: they would fire twice, or take a key from a terminal.
func (s *shell) menus(goos string) *menu.Menu {
	command := func(label, id string) *menu.MenuItem {
		return item(label, func() { runtime.EventsEmit(s.window(), "command", id) })
	}
	quit := item("Close Window", func() { runtime.Quit(s.window()) })
	if goos != "darwin" {
		quit.Label, quit.Accelerator = "Quit", keys.Combo("q", keys.ControlKey, keys.ShiftKey)
	}
	file := submenu("File",
		command("New Sandbox…", "sandbox.new"), command("New Agent…", "agent.new"),
		item("Open in Browser", s.openInBrowser), menu.Separator(), quit)
	view := submenu("View",
		command("Command Palette…", "palette.open"), menu.Separator(),
		command("Terminals", "tab.terminals"), command("Changes", "tab.changes"), command("Files", "tab.files"),
		command("Snapshots", "tab.snapshots"), command("Resources", "tab.resources"),
		command("Activity", "tab.activity"), command("Network", "tab.network"), command("Settings", "tab.settings"),
		menu.Separator(),
		submenu("Theme", command("System", "theme.system"), command("Light", "theme.light"), command("Dark", "theme.dark")),
		item("Reload", func() { runtime.WindowReload(s.window()) }))
	places := submenu("Go",
		command("Sandboxes", "go.sandboxes"), command("Inbox", "go.inbox"), command("Profiles", "go.profiles"),
		command("Secrets", "go.secrets"), command("Images", "go.images"),
		command("Tokens", "go.tokens"), command("Audit", "go.audit"), command("Machines", "go.machines"),
		command("Disk", "go.disk"), command("Health", "go.health"), command("Connect an Agent", "go.connect"))
	terminal := submenu("Terminal",
		command("New Terminal", "terminal.new"), command("Split Right", "terminal.split-right"),
		command("Split Down", "terminal.split-down"), menu.Separator(), command("Find…", "terminal.find"))
	help := submenu("Help", command("Keyboard Shortcuts", "help.shortcuts"))
	if goos == "darwin" {
		// Without an Edit menu a Mac's webview cannot copy or paste.
		return menu.NewMenuFromItems(menu.AppMenu(), file, menu.EditMenu(), view, places, terminal, menu.WindowMenu(), help)
	}
	return menu.NewMenuFromItems(file, view, places, terminal, help)
}

func item(label string, act func()) *menu.MenuItem {
	return menu.Text(label, nil, func(*menu.CallbackData) { act() })
}

func submenu(label string, items ...*menu.MenuItem) *menu.MenuItem {
	return menu.SubMenu(label, &menu.Menu{Items: items})
}

func (s *shell) openInBrowser() {
	link, err := s.session.signIn(context.Background())
	if err == nil {
		err = openBrowser(link)
	}
	if err != nil {
		s.say(runtime.ErrorDialog, err.Error()+"\n\n`draftbox ui --print` prints a link to open by hand.")
	}
}
