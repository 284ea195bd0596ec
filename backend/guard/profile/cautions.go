package profile

import (
	"slices"
	"strings"
	"sync"
)

// Caution is a built-in rule. It asks about a command that would otherwise be
// allowed, unless a rule that allows it is at least as exact.
type Caution struct{ Rule, Why string }

// The cautions that go by what a command removes, however that is spelt.
const (
	WipeDraft = "rm -r ."
	WipeGit   = "rm -r .git"
)

var cautionTable = []struct{ why, rules string }{
	{"it changes a repository outside the draft", "git push, git lfs push, git svn dcommit, " +
		"hg push, jj git push, svn commit, gh pr create, gh pr merge, gh repo delete, glab mr create, glab mr merge"},
	{"it publishes a package or a release", "npm publish, pnpm publish, yarn publish, yarn npm publish, bun publish, deno publish, jsr publish, " +
		"lerna publish, changeset publish, vsce publish, twine upload, uv publish, poetry publish, pdm publish, hatch publish, flit publish, " +
		"maturin publish, maturin upload, cargo publish, gem push, rake release, mvn deploy, mvn release:perform, gradle publish, " +
		"gradle publishPlugins, sbt publish, dotnet nuget push, nuget push, mix hex.publish, dart pub publish, flutter pub publish, " +
		"cabal upload, pod trunk push, conan upload, docker push, podman push, helm push, goreleaser release, gh release create, gh release upload"},
	{"it withdraws what was published", "npm unpublish, npm deprecate, cargo yank, gem yank, gh release delete"},
	{"it changes live infrastructure", "terraform apply, terraform destroy, tofu apply, tofu destroy, pulumi up, pulumi destroy, kubectl apply, kubectl delete"},
	{"it removes everything in the draft", WipeDraft},
	{"it removes the draft's history, with any commit made there", WipeGit},
}

// Cautions returns the built-in rules, which the caller must not change.
var Cautions = sync.OnceValue(func() (all []Caution) {
	for _, row := range cautionTable {
		for rule := range strings.SplitSeq(row.rules, ", ") {
			all = append(all, Caution{rule, row.why})
		}
	}
	return all
})

// Asking returns the rules of the cautions that are in force, less those that c allows whole.
func (c Commands) Asking() (rules []string) {
	for _, caution := range Cautions() {
		if c.Cautious && !slices.Contains(c.Allow, caution.Rule) {
			rules = append(rules, caution.Rule)
		}
	}
	return rules
}

// cautions names each one that ceiling has and c lifts.
func (w *widenings) cautions(c, ceiling Commands) {
	if !ceiling.Cautious {
		return
	}
	if !c.Cautious {
		w.addf("commands lacks the built-in cautions")
	}
	for _, rule := range c.Allow {
		for _, caution := range Cautions() {
			liftsToo := func(wide string) bool { return ruleCovers(caution.Rule, wide) && ruleCovers(wide, rule) }
			if ruleCovers(caution.Rule, rule) && !slices.ContainsFunc(ceiling.Allow, liftsToo) {
				w.addf("commands.allow has %s, about which the ceiling asks", quote(rule))
			}
		}
	}
}
