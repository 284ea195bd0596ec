// Package packages learns which hosts the user's package managers fetch from,
// by asking them and by reading their settings. It never uses a project's
// programs or settings, and knows no host by itself.
package packages

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

const (
	// keptFor bounds how long a change to a file that is not watched goes unnoticed.
	keptFor  = 10 * time.Minute
	maxKept  = 64
	maxHosts = 100
)

// A toolchain says where its package managers' URLs come from.
type toolchain struct {
	// files hold its settings. A change to one outdates what was learnt.
	files func(user) []string
	urls  func(context.Context, user) []string
}

var toolchains = map[string]toolchain{
	"go":     {goFiles, goURLs},
	"java":   {javaFiles, javaURLs},
	"node":   {nodeFiles, nodeURLs},
	"python": {pythonFiles, pythonURLs},
	"rust":   {rustFiles, rustURLs},
}

// Finder keeps what it has learnt, since asking a program takes a while.
type Finder struct {
	mu     sync.Mutex
	learnt map[string]learning
}

type learning struct {
	at    time.Time
	rules func() []string
}

// Hosts returns HOST:PORT rules for some toolchains, as the user whose environment is env has them.
// Nothing in the untrusted folders is run or read.
func (f *Finder) Hosts(ctx context.Context, names, env []string, untrusted ...string) []string {
	u, found := newUser(env, untrusted), make([][]string, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		if t, ok := toolchains[name]; ok {
			all.Go(func() { found[i] = f.learn(ctx, name, t, u)() })
		}
	}
	all.Wait()
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(found...))))
}

func (f *Finder) learn(ctx context.Context, name string, t toolchain, u user) func() []string {
	key := fmt.Sprintf("%s %q", name, u.env)
	for _, file := range t.files(u) {
		if info, err := os.Stat(file); err == nil && u.owns(file) {
			key += fmt.Sprint(file, info.Size(), info.ModTime().UnixNano())
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.learnt == nil || len(f.learnt) >= maxKept {
		f.learnt = map[string]learning{}
	}
	if time.Since(f.learnt[key].at) > keptFor {
		f.learnt[key] = learning{time.Now(), sync.OnceValue(func() []string { return rulesOf(t.urls(ctx, u)) })}
	}
	return f.learnt[key].rules
}

// rulesOf leaves out what is no URL of the web, and this computer, whose name means the sandbox inside.
func rulesOf(urls []string) (rules []string) {
	for _, text := range urls {
		u, err := url.Parse(strings.TrimPrefix(strings.Trim(text, `'" `+"\t\r\n"), "sparse+"))
		if err != nil || u.Scheme != "https" && u.Scheme != "http" {
			continue
		}
		host, hostErr := hostrule.Normalise(u.Hostname())
		port, portErr := hostrule.ParsePort(cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
		address, _ := netip.ParseAddr(host)
		rule := hostrule.Join(host, port)
		if hostErr == nil && portErr == nil && host != "localhost" && !address.IsLoopback() && !slices.Contains(rules, rule) && len(rules) < maxHosts {
			rules = append(rules, rule)
		}
	}
	return rules
}
