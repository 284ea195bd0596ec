//go:build !linux && !darwin

package audit

func bootID() string { return "" }
