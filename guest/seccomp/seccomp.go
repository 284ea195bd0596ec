//go:build linux

// Package seccomp compiles, installs and serves a sandbox's system call filter.
//
// PID 1 installs the filter on its one forking thread, so every run inherits it, and serves the
// [Listener] from its other threads. A call that is not allowed goes to the listener, which lets it
// be reported by name. Some walls hold at every level, whatever a custom profile says.
//
// The package does no work at init, because each sandbox's PID 1 would pay for it.
package seccomp

//go:generate go run generate.go

import (
	"fmt"
	"slices"
	"sync"
)

// cache holds the programs of the built-in levels.
var cache struct {
	sync.Mutex
	programs map[string][]byte
}

// Compile returns the filter for a level, as the kernel's array of sock_filter. The level is
// minimal, default, development, or custom, which alone reads docker: a Docker-format JSON profile
// of at most 1 MiB.
//
// Where a profile's rules disagree, the denial wins. Its denials go to the listener whatever their
// action, except for a rule with an errnoRet other than EPERM: the listener could not know that
// number, so the kernel returns it and nothing is reported.
func Compile(level string, docker []byte) ([]byte, error) {
	if level == "custom" {
		program, err := compileDocker(native(), docker)
		if err != nil {
			return nil, fmt.Errorf("seccomp profile: %w", err)
		}
		return program, nil
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.programs[level] == nil {
		program, err := compileLevel(native(), level)
		if err != nil {
			return nil, err
		}
		if cache.programs == nil {
			cache.programs = map[string][]byte{}
		}
		cache.programs[level] = program
	}
	return slices.Clone(cache.programs[level]), nil
}
