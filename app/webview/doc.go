// Package webview sets what Wails has no option for. It is apart from the app
// so that its C is not compiled again whenever the UI changes.
package webview
