package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestUndo(t *testing.T) {
	cases := map[string]func(draftCase){}
	for _, base := range []string{"live", "frozen"} {
		cases[base] = func(d draftCase) {
			d.host(mergeProject)
			d.says(d.Draftbox("create", "--base", base, "--name", d.name), 0)
			d.changes("")
			start := d.host(describeTree)
			d.inside("echo one >f; rm -r d; mkdir n; touch n/a n/a.log; echo '*.log' >.gitignore; chmod +x bin")
			changes := d.do("diff").Stdout
			d.says(d.do("apply"), 0)
			first := d.host(describeTree)
			d.inside("echo two >f")
			d.says(d.do("apply"), 0)

			d.host("echo mine >f")
			d.says(d.do("undo"), 1, "nothing was undone", `"f"`)
			d.is(d.host("cat f"), "mine\n")
			d.host("echo two >f")
			d.is(d.do("undo").Stdout, "M\tf\n")
			d.is(d.host(describeTree), first)
			d.changes("M\tf\n")

			d.inside("echo one >f")
			d.says(d.do("undo"), 0)
			d.is(d.host(describeTree), start)
			d.is(d.do("diff").Stdout, changes)
			d.says(d.do("apply"), 0)
			d.is(d.host(describeTree), first)
		}
	}
	cases["leaves the base what another apply needs"] = func(d draftCase) {
		d.diverge(mergeProject, "mkdir n; touch n/a", "true")
		d.says(d.do("apply"), 0)
		d.inside("touch n/both")
		d.host("touch n/both")
		d.says(d.do("apply"), 0)
		d.says(d.do("undo"), 0)
		d.host("echo host >n/both")
		d.says(d.do("apply"), 0)
		d.is(d.host("cat n/a n/both"), "host\n")
	}
	cases["keeps a folder that the user has filled"] = func(d draftCase) {
		d.diverge(mergeProject, "mkdir n; touch n/a", "true")
		d.says(d.do("apply"), 0)
		d.host("touch n/mine")
		d.says(d.do("undo"), 0)
		d.is(d.host("ls n"), "mine\n")
	}
	for _, synced := range []bool{false, true} {
		cases[fmt.Sprint("shows the changes in snapshots and forks, synced ", synced)] = func(d draftCase) {
			d.diverge(mergeProject, "sed -i 1s/1/x/ f; rm -r d l; mkdir -p n/empty l; echo new >n/a; chmod +x bin", "true")
			changes, work := d.do("diff").Stdout, d.inside(describeTree)
			d.says(d.do("apply"), 0)
			if synced {
				d.says(d.do("sync"), 0)
			}
			fork, stranger := d.another("fork"), d.another("stranger")
			d.MustDraftbox("fork", d.name, fork.name)
			d.MustDraftbox("create", "--name", stranger.name)
			d.MustDraftbox("snap", "create", d.name, "s")
			result := d.do("undo")
			d.says(result, 0)
			d.lacks(result.Stderr, "warning")
			d.is(d.do("diff").Stdout, changes)
			d.says(d.do("rm"), 1, "unapplied")
			d.MustDraftbox("snap", "restore", d.name, "s")
			d.is(d.do("diff").Stdout, changes)
			stranger.changes("")
			d.says(d.do("sync"), 0)
			d.is(d.inside(describeTree), work)
			d.says(d.do("rm", "-f"), 0)
			d.is(fork.do("diff").Stdout, changes)
			d.says(fork.do("discard", "bin"), 0)
			d.is(fork.inside("test ! -x bin && chmod +x bin && tr -d '\\0' <bin"), "base")
			d.says(fork.do("apply"), 0)
			d.is(d.host(describeTree), work)
		}
	}
	cases["names what the draft no longer has"] = func(d draftCase) {
		d.diverge(mergeProject, "echo new >n", "true")
		d.says(d.do("apply"), 0)
		d.inside("rm n")
		d.says(d.do("undo"), 0, `does not show "n" again`, "snap ls")
	}
	cases["is kept for an edit that was overwritten"] = func(d draftCase) {
		d.diverge(mergeProject, "echo draft >f", "echo mine >f")
		d.says(d.do("apply", "--take", "draft"), 0, `overwrote your version of "f"`, "draftbox undo "+d.name)
		d.says(d.do("rm"), 1, `"f"`, "draftbox undo", "rm -f")
		d.says(d.do("stop"), 0)
		collected, err := d.Client().Collect(d.t.Context(), api.Collect{OlderThan: "1ms", Only: []string{d.name}})
		d.must(err)
		if slices.ContainsFunc(collected, func(c api.Collected) bool { return c.Removed }) {
			d.t.Fatal("gc removed it")
		}
		d.says(d.do("undo"), 0)
		d.is(d.host("cat f"), "mine\n")
		d.says(d.do("discard"), 0)
		d.says(d.do("rm"), 0)
	}
	cases["reopens a conflict that the project won"] = func(d draftCase) {
		d.diverge(mergeProject, "echo draft | tee f >n", "echo mine >f")
		d.says(d.do("apply", "n"), 0)
		d.says(d.do("apply", "f", "--take", "project"), 0)
		d.changes("")
		d.says(d.do("undo"), 0, "1 conflict")
		d.is(d.host("cat f n"), "mine\ndraft\n")
		d.says(d.do("apply"), 1, "conflicts")
	}
	draftCases(t, cases)
}

func TestSync(t *testing.T) {
	draftCases(t, map[string]func(draftCase){
		"brings in the project, and can be undone": func(d draftCase) {
			d.diverge(mergeProject+"; echo out >.gitignore",
				"touch bin; rm -r d; mkdir d out; echo new >d/n; echo built >out/o; echo home >~/h",
				"printf '\\0host' >bin; echo host >d/mine; mkdir d/e/k; rm l; touch .env")
			before := d.inside(describeTree)
			d.MustDraftbox("exec", d.name, "-d", "--", "sleep", "100")
			result := d.do("sync")
			d.says(result, 0, "stopped 1 run")
			d.is(d.inside("tr -d '\\0' <bin; cat d/n d/mine out/o ~/h; find d l .env 2>/dev/null | sort"), "hostnew\nhost\nbuilt\nhome\nd\nd/e\nd/e/k\nd/mine\nd/n\n")
			d.changes("D\td/e/g\nD\td/h\nA\td/n\n")
			d.says(d.do("sync"), 0, "has not changed")

			snapshots, err := d.Client().Snapshots(d.t.Context(), d.name)
			d.must(err)
			d.MustDraftbox("snap", "restore", d.name, snapshots[0].Name)
			d.is(d.inside(describeTree), before)
		},
		"sees that the user took an apply back": func(d draftCase) {
			d.diverge(mergeProject, "touch new", "true")
			d.says(d.do("apply"), 0)
			d.host("rm new")
			d.says(d.do("sync"), 0)
			d.is(d.inside(describeTree), d.host(describeTree))
		},
		"takes a side": func(d draftCase) {
			d.diverge(mergeProject, "echo draft | tee f >d/h", "echo host >f")
			d.says(d.do("sync", "--take", "project"), 0)
			d.is(d.inside("cat f d/h"), "host\ndraft\n")
			d.host("echo host >d/h")
			d.says(d.do("sync", "--take", "draft"), 0)
			d.is(d.inside("cat f d/h"), "host\ndraft\n")
			d.changes("M\td/h\n")
		},
		"needs a frozen base": func(d draftCase) {
			d.says(d.Draftbox("create", "--base", "live", "--name", d.name), 0)
			d.says(d.do("sync"), 1, "its base is live", "hint:")
		},
	})
}

func TestDraftsThatTouchTheSameFileAreNamed(t *testing.T) {
	draftCases(t, map[string]func(draftCase){"two": func(d draftCase) {
		d.diverge(mergeProject, "echo a | tee f >own", "true")
		other := d.name + "-other"
		d.MustDraftbox("create", "--name", other)
		d.MustDraftbox("exec", other, "--", "rm", "f")
		d.Eventually("the overlap", func() bool {
			changes := d.listed().Changes
			return slices.Equal(changes[0].AlsoIn, []string{other}) && changes[1].AlsoIn == nil
		})
	}})
}
