//go:build !(linux && cgo && desktop)

package webview

// Confine has no hold on this system's webview.
func Confine() {}
