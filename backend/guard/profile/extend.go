package profile

import (
	"cmp"
	"maps"
	"slices"
)

// extend returns base, which it may change, with d laid over it: single values
// replace and lists add.
func (d *document) extend(base Profile) Profile {
	p, own := base, d.own
	p.Name, p.Description, p.Source = own.Name, own.Description, d.path
	p.CPU = cmp.Or(own.CPU, p.CPU)
	p.Memory = cmp.Or(own.Memory, p.Memory)
	p.Disk = cmp.Or(own.Disk, p.Disk)
	p.Pids = cmp.Or(own.Pids, p.Pids)
	p.Timeout = cmp.Or(own.Timeout, p.Timeout)
	p.Lifetime = cmp.Or(own.Lifetime, p.Lifetime)
	p.Net = cmp.Or(own.Net, p.Net)
	p.Image = cmp.Or(own.Image, p.Image)
	p.Machine = cmp.Or(own.Machine, p.Machine)
	if d.serial != "" {
		p.Serial = own.Serial
	}
	if d.filesystem != "" {
		p.ReadOnly = d.filesystem == "read-only"
	}
	if own.Seccomp != "" {
		p.Seccomp, p.SeccompJSON = own.Seccomp, own.SeccompJSON
	}
	if own.Entrypoint != nil {
		p.Entrypoint = append([]string(nil), own.Entrypoint...)
	}
	p.Allow = union(p.Allow, own.Allow)
	p.Hide = union(p.Hide, own.Hide)
	p.Setup = p.Setup.extend(own.Setup)
	p.Env = append(p.Env, own.Env...)
	p.Secrets = addSecrets(p.Secrets, own.Secrets)
	for _, m := range own.Mounts {
		p.Mounts = append(slices.DeleteFunc(p.Mounts, func(old Mount) bool { return old.Guest == m.Guest }), m)
	}
	p.Commands = addCommands(p.Commands, own.rules())
	p.Tools = p.Tools.extend(own.Tools)
	p.Policies = addPolicies(p.Policies, own.Policies)
	if p.Intents == nil && len(own.Intents) > 0 {
		p.Intents = map[string]string{}
	}
	maps.Copy(p.Intents, own.Intents)
	return p
}

// rules returns p's command rules, which are empty if it has none.
func (p Profile) rules() Commands {
	if p.Commands == nil {
		return Commands{}
	}
	return *p.Commands
}

func addCommands(base *Commands, more Commands) *Commands {
	if len(more.Allow)+len(more.Ask)+len(more.Deny) == 0 && more.Default == "" {
		return base
	}
	if base == nil {
		base = &Commands{}
	}
	sum := base.clone()
	sum.Allow, sum.Ask, sum.Deny = union(base.Allow, more.Allow), union(base.Ask, more.Ask), union(base.Deny, more.Deny)
	sum.Default = cmp.Or(more.Default, base.Default)
	for key, reason := range more.Reasons {
		sum.addReason(key, reason)
	}
	return sum
}

// union returns the entries of a and then of b, each once.
func union(a, b []string) []string {
	var all []string
	seen := map[string]bool{}
	for _, s := range slices.Concat(a, b) {
		if !seen[s] {
			seen[s] = true
			all = append(all, s)
		}
	}
	return all
}
