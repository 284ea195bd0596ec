package e2e

import (
	"fmt"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestPromote(t *testing.T) {
	draftCases(t, map[string]func(draftCase){
		"ignored output comes out": func(d draftCase) {
			d.Repo(map[string]string{".gitignore": "dist\n"})
			d.create("")
			d.inside("mkdir -p dist/bin dist/empty; seq 200000 >dist/bin/app; chmod 750 dist/bin/app; ln -s bin/app dist/run; echo r >/tmp/report")
			want := d.inside("cksum <dist/run")
			d.says(d.do("stop"), 0)
			d.says(d.do("promote", "--artifact", "dist", "--artifact", "/tmp/report", "--to", "../"+d.name+"-out/new"), 0, "promoted 3 files")
			d.is(d.host("cd ../"+d.name+"-out/new; cksum <dist/run; cat report; stat -c '%a %u' dist/bin/app; ls -A . dist"),
				want+fmt.Sprintf("r\n750 %d\n.:\ndist\nreport\n\ndist:\nbin\nempty\nrun\n", d.UID))
			var result api.PromoteResult
			d.CLI("promote", d.name, "--artifact", "dist/.", "--to", "dist", "--json").JSON(&result)
			d.is(fmt.Sprint(result.Files, " ", result.To), "[bin/app run] "+d.Path("dist"))
			d.is(d.host("git status --porcelain; cksum <dist/run"), want)
		},
		"only --force overwrites, and all or nothing": func(d draftCase) {
			outside := d.Mkdir(d.Project + "-outside")
			d.create("mkdir -p to/out to/taken; echo own | tee to/out/b to/out/mine; ln -s " + outside + " to/out/linked")
			d.inside("mkdir -p out/linked; echo new | tee out/a out/b out/linked/c taken")
			before := d.fingerprint("to")
			d.says(d.do("promote", "--artifact", "out", "--to", "to"), 1, "out/b", "--force")
			d.says(d.do("promote", "--artifact", "out", "--artifact", "taken", "--to", "to", "--force"), 1, "in the way")
			d.says(d.do("promote", "--artifact", "out", "--artifact", "absent", "--to", "to/new"), 1, "absent")
			d.says(d.do("promote", "--artifact", "out", "--artifact", "to/out", "--to", "to/new"), 1, "would both become")
			d.is(d.fingerprint("to"), before)
			d.says(d.do("promote", "--artifact", "out", "--to", "to", "--force"), 0)
			d.is(d.host("cd to/out; cat a b linked/c mine; ls -A "+outside), "new\nnew\nnew\nown\n")
		},
		"apply's guards hold": func(d draftCase) {
			d.Repo(map[string]string{"draftbox.yaml": "hide: [/keys]\n"})
			d.create("echo real | tee .env keys; ln -s .git git; ln -s " + d.Mkdir(d.Project+"-outside") + " away")
			d.inside(`mkdir -p /tmp/o/.GIT /tmp/o/bare/objects /tmp/o/bare/refs; cd /tmp/o; echo new | tee ok .env keys .GIT/config bare/HEAD bare/config
mkfifo pipe; ln -s /etc abs; ln -s ../.. bare/up; ln -s .git/hooks hooks; ln -s ../ok bare/fine`)
			git := d.fingerprint(".git")
			for _, to := range []string{".git/hooks", "git", "sub/.Git", "away/x", "keys/x", ".env.d", d.State + "/x"} {
				d.says(d.do("promote", "--artifact", "/tmp/o/ok", "--to", to), 1, "cannot promote to")
			}
			for _, name := range []string{".env", "pipe", "abs", ".GIT"} {
				d.says(d.do("promote", "--artifact", "/tmp/o/"+name, "--to", ".", "--force"), 1, name+`"`, "cannot", "hint:")
			}
			d.says(d.do("promote", "--artifact", "/tmp/o/.", "--to", ".", "--force"), 0,
				"promoted 3 files", ".GIT:", ".env:", "keys:", "pipe:", "abs:", "bare/up:", "hooks:", "bare/config:")
			d.is(d.host("cat .env keys bare/fine; ls -A . bare away/"),
				"real\nreal\nnew\n.:\n.env\n.git\naway\nbare\ndraftbox.yaml\ngit\nkeys\nok\n\naway/:\n\nbare:\nHEAD\nfine\nobjects\nrefs\n")
			d.is(d.fingerprint(".git"), git)
		},
	})
}
