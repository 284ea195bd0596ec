package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/egress"
	"github.com/draftbox-dev/draftbox/backend/egress/packages"
	"github.com/draftbox-dev/draftbox/backend/egress/swap"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const warnCompose = "no_docker"

// netConfig is the part of a [config] that is about the network.
type netConfig struct {
	// Net is "" in a sandbox that was made before there was one.
	Net string `json:"net,omitempty"`
	// Allow holds presets by name, and PackageHosts what they stood for.
	Allow        []string     `json:"allow,omitempty"`
	PackageHosts []string     `json:"package_hosts,omitempty"`
	AddHosts     []string     `json:"add_hosts,omitempty"`
	Proxy        egress.Proxy `json:"proxy,omitzero"`
	// Unasked holds the hosts that a coding agent calls by itself. Unless allowed, they are refused with no question.
	Unasked []string `json:"unasked,omitempty"`
	// RootsFile has further roots by which a secret's hosts are verified.
	RootsFile api.Text `json:"roots_file,omitempty"`
}

// uplink is what all sandboxes share on their way out.
type uplink struct {
	port     atomic.Uint32
	logins   egress.Logins
	packages packages.Finder
	seed     swap.Seed
	roots    swap.Roots
	// readOwn finds the proxy's password again after a restart.
	readOwn sync.Once
	// toldCompose holds the warnings about compose files that were given.
	toldCompose sync.Map
}

// ListensOn names the manager's port, which no sandbox may reach.
func (s *Service) ListensOn(port int) { s.uplink.port.Store(uint32(port)) }

func (u *uplink) dialer() egress.Dialer {
	return egress.SystemDialer(func() uint16 { return uint16(u.port.Load()) })
}

func (u *uplink) readProxy(env []string) egress.Proxy {
	u.readOwn.Do(func() { u.logins.Read(os.Environ()) })
	return u.logins.Read(env)
}

func (u *uplink) withLogins(p egress.Proxy) egress.Proxy {
	u.readProxy(nil)
	return u.logins.Fill(p)
}

func (c netConfig) netMode() string { return cmp.Or(c.Net, profile.NetNone) }

// hostRules returns Allow, with hosts in place of presets.
func (c netConfig) hostRules() []string {
	return append(slices.DeleteFunc(slices.Clone(c.Allow), func(entry string) bool { return profile.Toolchains(entry) != nil }), c.PackageHosts...)
}

// overrideAllow adds a request's rules to its profile's.
func overrideAllow(p *profile.Profile, request api.CreateSandbox) error {
	for _, text := range request.Allow {
		entry, err := profile.ParseAllow(text)
		if err != nil {
			return about("allow", err)
		}
		if !slices.Contains(p.Allow, entry) {
			p.Allow = append(slices.Clip(p.Allow), entry)
		}
	}
	return nil
}

// decideNetwork takes a profile that has passed the caller's ceiling.
func (s *Service) decideNetwork(caller auth.Caller, request api.CreateSandbox, p profile.Profile, guest wire.Hello, hostEnv []string, r *record) error {
	r.Net, r.Allow = p.Net, p.Allow
	for _, text := range request.AddHosts {
		name, address, err := egress.ParseAddHost(text)
		if err = cmp.Or(caller.May(auth.NameAddresses), about("add-host", err)); err != nil {
			return err
		}
		r.AddHosts = append(r.AddHosts, name+":"+address.String())
	}
	switch {
	case r.Net == profile.NetNone && len(request.Allow)+len(request.AddHosts) > 0:
		r.addWarning("no_network", "Add `--net listed`, or use another profile.", "the network mode is none, so no host can be reached, allowed or not")
	case r.Net != profile.NetNone && !guest.Gates:
		r.Net = profile.NetNone
		r.addWarning("no_network", "Run `draftbox shutdown` once your runs have ended, and make the sandbox again.",
			"the running guest is older than the manager, so this sandbox has no network")
	}
	r.warnOfCompose()
	if r.Net == profile.NetNone {
		return nil
	}
	r.Proxy, r.RootsFile = s.uplink.readProxy(hostEnv), rootsFile(hostEnv)
	var toolchains []string
	for _, entry := range r.Allow {
		toolchains = append(toolchains, profile.Toolchains(entry)...)
	}
	if len(toolchains) == 0 {
		return nil
	}
	r.PackageHosts = s.uplink.packages.Hosts(s.ctx, toolchains, hostEnv, append(s.writableMounts(), r.Project)...)
	// A toolchain's profile also serves those who never fetch anything.
	if len(r.PackageHosts) == 0 && slices.ContainsFunc(request.Allow, func(entry string) bool { return profile.Toolchains(entry) != nil }) {
		r.addWarning("no_package_hosts", "Put the package manager on your PATH, or name its hosts with --allow.", "none of your package managers names a host, so the preset allows nothing")
	}
	return nil
}

// writableMounts lists the folders of the host in which a sandbox could plant a program.
func (s *Service) writableMounts() (dirs []string) {
	for _, b := range s.boxesWhere(func(r *record) bool { return len(r.Mounts) > 0 }) {
		for _, m := range b.row().Mounts {
			if m.Mode == modeWritable {
				dirs = append(dirs, string(m.Host))
			}
		}
	}
	return dirs
}

// checkForkHosts keeps an agent from copying the addresses that the owner gave one sandbox.
func checkForkHosts(caller auth.Caller, r record) error {
	if len(r.AddHosts) == 0 {
		return nil
	}
	return caller.May(auth.NameAddresses)
}

func (r *record) warnOfCompose() {
	name, offers := egress.Compose(r.Project)
	if name == "" {
		return
	}
	hint := "Start its services on the host, and let the sandbox reach a port with `draftbox allow " + api.GrantHost + "PORT`."
	if r.Net == profile.NetNone {
		hint = "Start its services on the host, and use a network mode other than none to reach them."
	} else if len(offers) > 0 {
		var lines []string
		for _, offer := range offers[:min(len(offers), 5)] {
			lines = append(lines, "`draftbox allow "+offer.Grant+"`")
		}
		hint = "Start its services on the host, and let this project's sandboxes reach them with " + strings.Join(lines, ", ") + "."
	}
	r.addWarning(warnCompose, hint, "Docker does not run inside a sandbox, so %q cannot be started there", filepath.Join(r.Project, name))
}

// Network returns what a sandbox can reach, and is connected to.
func (s *Service) Network(caller auth.Caller, name string) (api.Network, error) {
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return api.Network{}, err
	}
	r := b.row()
	var offers []api.Offer
	if r.netMode() != profile.NetNone {
		granted := s.grantsFor(r, api.GrantHost)
		_, offers = egress.Compose(r.Project)
		offers = slices.DeleteFunc(offers, func(o api.Offer) bool { return slices.Contains(granted, strings.TrimPrefix(o.Grant, api.GrantHost)) })
	}
	return api.Network{
		Mode: r.netMode(), Allow: orEmpty(r.hostRules()), AddHosts: orEmpty(r.AddHosts), Connections: b.network.connections.List(), Offers: orEmpty(offers),
	}, nil
}
