package main

import (
	"context"
	_ "embed"
	"log"
	goruntime "runtime"
	"strings"
	"sync"
	"time"

	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"
	"github.com/wailsapp/wails/v2/pkg/options/linux"
	"github.com/wailsapp/wails/v2/pkg/options/mac"
	"github.com/wailsapp/wails/v2/pkg/options/windows"
	"github.com/wailsapp/wails/v2/pkg/runtime"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/frontend"
)

const title = "Draftbox"

// icon is smaller than build/appicon.png, which X11 would drop for its size.
//
//go:embed icon.png
var icon []byte

// shell ties the window to the rest.
type shell struct {
	home     paths.Home
	instance *instance
	session  *session
	notices  *notices
	route    firstRoute
	// placed is the window as it was last left.
	placed placement

	started chan struct{}
	ctx     context.Context
}

func newShell(home paths.Home, only *instance, route string) *shell {
	s := &shell{
		home: home, instance: only, session: &session{home: home, now: time.Now},
		route: firstRoute{route: route}, placed: loadPlacement(home.AppWindow()), started: make(chan struct{}),
	}
	s.notices = s.newNotices()
	var once sync.Once
	s.session.kept = func(why error) {
		problem := asProblem(why)
		once.Do(func() { go s.say(runtime.WarningDialog, problem.Detail+".\n\n"+problem.Hint) })
	}
	return s
}

// window returns the context by which Wails knows the window.
func (s *shell) window() context.Context {
	<-s.started
	return s.ctx
}

// options leaves BindingsAllowedOrigins empty, so only the app's own page reaches [Desktop].
func (s *shell) options() *options.App {
	app := &options.App{
		Title: title, Width: s.placed.Width, Height: s.placed.Height, MinWidth: minWidth, MinHeight: minHeight,
		// Without these the window could never outgrow the screen that it opened on.
		MaxWidth: maxSide, MaxHeight: maxSide,
		AssetServer: &assetserver.Options{Assets: frontend.Files(), Middleware: guardAssets},
		Menu:        s.menus(goruntime.GOOS),
		Bind:        []any{&Desktop{s}}, ErrorFormatter: problemJSON,
		// A dropped link or file would replace the page.
		DragAndDrop: &options.DragAndDrop{DisableWebViewDrop: true},
		OnStartup:   s.startup, OnDomReady: returnHome, OnBeforeClose: s.beforeClose,
		OnShutdown: func(context.Context) { s.session.close() },
		// With acceleration WebKitGTK shows a blank window on some drivers.
		Linux:   &linux.Options{Icon: icon, ProgramName: "draftbox-app", WebviewGpuPolicy: linux.WebviewGpuPolicyNever},
		Mac:     &mac.Options{About: &mac.AboutInfo{Title: title, Message: "Version " + api.Version, Icon: icon}},
		Windows: &windows.Options{WebviewUserDataPath: s.home.AppWebview()},
	}
	if s.placed.Maximised {
		app.WindowStartState = options.Maximised
	}
	return app
}

func (s *shell) startup(ctx context.Context) {
	s.ctx = ctx
	close(s.started)
	restore(ctx, s.placed)
	go s.notices.follow(ctx)
	if err := s.instance.listen(s.launched); err != nil {
		log.Printf("later launches cannot reach this window: %v", err)
	}
}

// say shows a message, and returns once the user has closed it.
func (s *shell) say(kind runtime.DialogType, message string) {
	if goruntime.GOOS == "linux" {
		// Wails hands the message to GTK as a format.
		message = strings.ReplaceAll(message, "%", "%%")
	}
	_, _ = runtime.MessageDialog(s.window(), runtime.MessageDialogOptions{Type: kind, Title: title, Message: message})
}

// launched answers a later launch.
func (s *shell) launched(route string) {
	if route != "" && !s.route.replace(route) {
		runtime.EventsEmit(s.window(), "route", route)
	}
	// On Windows this would also shrink a maximised window, and showing is enough.
	if goruntime.GOOS != "windows" {
		runtime.WindowUnminimise(s.window())
	}
	runtime.WindowShow(s.window())
}

// beforeClose never objects: sandboxes and runs belong to the manager, and go on.
func (s *shell) beforeClose(ctx context.Context) (prevent bool) {
	s.instance.stopListening()
	if err := measure(ctx, s.placed).save(s.home.AppWindow()); err != nil {
		log.Printf("the window's size is not remembered: %v", err)
	}
	return false
}

// returnHome leaves any page but the app's own, where webview.Confine cannot keep it from loading.
func returnHome(ctx context.Context) {
	home := "wails://wails/"
	if goruntime.GOOS == "windows" {
		home = "http://wails.localhost/"
	}
	runtime.WindowExecJS(ctx, `if (!location.href.startsWith("`+home+`")) location.replace("`+home+`")`)
}
