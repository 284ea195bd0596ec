package e2e

import (
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestWhatTheUserDoesAfterTheStart(t *testing.T) {
	draftCases(t, map[string]func(draftCase){
		"a sync hides what the project has come to hide": func(d draftCase) {
			d.create("touch f")
			d.host("mkdir secrets; echo key >secrets/k; echo 'hide: [\"secrets/**\"]' >draftbox.yaml")
			d.says(d.do("sync"), 0, "synced")
			d.is(d.inside("ls"), "draftbox.yaml\nf\n")
		},
		"a sync onto another branch leaves the first one alone": func(d draftCase) {
			d.Repo(map[string]string{"f": "x\n"})
			d.create("git branch -M trunk; git checkout -qb feat; touch g; git add g; git commit -qm feature")
			d.inside("touch h; git add h; git commit -qm agent")
			d.host("git checkout -q trunk")
			d.says(d.do("sync"), 0, "rebased 1 commit")
			d.is(d.inside("git branch --show-current; git log --format=%s; git log --format=%s feat"), "trunk\nagent\nAdd files\nfeature\nAdd files\n")
		},
		"rm lets go of commits that the user has made again": func(d draftCase) {
			d.Repo(map[string]string{"f": "x\n"})
			d.create("true")
			d.inside("echo y >f; git commit -qam agent")
			d.says(d.do("apply"), 0)
			d.says(d.do("rm"), 1, "unapplied commits")
			d.host("git commit -qam mine")
			d.says(d.do("sync"), 0)
			d.says(d.do("rm"), 0)
		},
		"a discard tells of commits and ignored files": func(d draftCase) {
			d.Repo(map[string]string{".gitignore": "*.log\n"})
			d.create("true")
			d.inside("touch a.log; git commit -q --allow-empty -m agent")
			result := d.do("discard")
			if d.says(result, 0, "1 git-ignored file", "the draft's commits"); strings.Contains(result.Stderr, "nothing") {
				d.t.Error(result)
			}
		},
		"an agent cannot remove the owner's undo or mirror": func(d draftCase) {
			agent := d.HTTP(d.Token("agent", "--project", d.Project))
			for _, owners := range [][]string{{"apply"}, {"open", "--print"}} {
				agent.Do("POST", "/v1/sandboxes", apiObject{"name": d.name, "project": d.Project})
				d.inside("echo " + owners[0] + " >f")
				d.says(d.do(owners[0], owners[1:]...), 0)
				apiProblem(d.t, agent.Do("DELETE", "/v1/sandboxes/"+d.name+"?force=true", nil), 403, api.CodeForbidden)
				d.says(d.do("rm", "-f"), 0)
			}
		},
		"an edit to a file that the mirror holds back stays in place": func(d draftCase) {
			m := openMirror(d)
			d.inside("echo theirs >Makefile")
			d.is(m.held(), "Makefile ")
			m.edit("echo mine >Makefile")
			d.is(m.held(), "Makefile ")
			d.is(m.edit("cat Makefile*")+d.inside("cat Makefile*"), "mine\ntheirs\n")
		},
	})
}

func TestWhatNoBaseShows(t *testing.T) {
	onBothBases(t, map[string]func(draftCase){
		"credentials beside the git config": func(d draftCase) {
			d.Repo(map[string]string{"f": "x\n"})
			d.create("git config credential.helper 'store --file=.git/kept'; echo made-up-password | tee .git/kept .git/config.bak")
			d.is(d.inside("git status --short; ! grep -r made-up-password .git"), "")
		},
	})
}
