//go:build linux

package bwrap

import (
	"slices"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Login returns the user's name and home as runs see them.
func (c Config) Login() (name, home string) {
	switch {
	case c.Spec.User == "":
		return c.Account.Name, c.Account.Home
	case c.Root != nil:
		return c.Account.Name, "/home/" + c.Spec.User
	}
	return c.Spec.User, "/home/" + c.Spec.User
}

// planLogin shows the home, with its toolchains and caches, at the login's path too.
// It stays at its own as well, since those name it. An image that has the folder keeps it.
func planLogin(c Config, steps []step) []step {
	_, home := c.Login()
	if home == c.Account.Home || c.Root != nil && c.Root.IsDir(home[1:]) {
		return steps
	}
	again := step{action: showAgain, target: home, source: c.Account.Home}
	if tree.Within(c.Account.Home, home) {
		// It lies beneath the login's, so it is not there yet.
		again = step{action: showOwn, target: home, name: layer.Home}
	}
	var before, within []step
	for _, s := range steps {
		if tree.Within(s.target, home) {
			within = append(within, s)
		} else {
			before = append(before, s)
		}
	}
	return slices.Concat(before, []step{again}, within)
}
