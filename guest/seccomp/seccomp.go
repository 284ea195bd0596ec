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
	programs map[variant][]byte
}

type variant struct {
	level string
	gated bool
}

// Compile returns the filter for a level, as the kernel's array of sock_filter. The level is
// minimal, default, development, or custom, which alone reads docker: a Docker-format JSON profile
// of at most 1 MiB.
//
// Where a profile's rules disagree, the denial wins. Its denials go to the listener whatever their
// action, except for a rule with an errnoRet other than EPERM: the listener could not know that
// number, so the kernel returns it and nothing is reported.
//
// With gated, each exec that is allowed goes to the listener too.
func Compile(level string, docker []byte, gated bool) ([]byte, error) {
	if level == "custom" {
		program, err := compileDocker(native(), docker, gated)
		if err != nil {
			return nil, fmt.Errorf("seccomp profile: %w", err)
		}
		return program, nil
	}
	key := variant{level, gated}
	cache.Lock()
	defer cache.Unlock()
	if cache.programs[key] == nil {
		program, err := compileLevel(native(), level, gated)
		if err != nil {
			return nil, err
		}
		if cache.programs == nil {
			cache.programs = map[variant][]byte{}
		}
		cache.programs[key] = program
	}
	return slices.Clone(cache.programs[key]), nil
}
