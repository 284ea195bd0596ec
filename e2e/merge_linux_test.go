package e2e

import (
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const mergeProject = "seq 20 >f; mkdir -p d/e; echo base | tee d/e/g d/h >/dev/null; printf '\\0base' >bin; ln -s f l"

// diverge makes a sandbox with a frozen base, and then changes both sides.
func (d draftCase) diverge(project, inside, host string) {
	d.t.Helper()
	d.host(project)
	d.says(d.Draftbox("create", "--base", "frozen", "--name", d.name), 0)
	d.inside(inside)
	d.host(host)
}

// describeTree prints what a fingerprint does, less what a rewrite of the same content changes.
const describeTree = `find . -name .git -prune -o -printf '%p %y %m %l\n' | sort; find . -name .git -prune -o -type f -exec cksum {} + | sort`

func (d draftCase) listed() api.Changes {
	d.t.Helper()
	var changes api.Changes
	d.CLI("diff", d.name, "--json").JSON(&changes)
	return changes
}

func TestApplyMergesAndUndoes(t *testing.T) {
	cases := map[string]func(draftCase){}
	for name, c := range map[string]struct{ inside, host, check, want string }{
		"other lines":            {"sed -i s/^2$/two/ f", "sed -i s/^19$/nineteen/ f", "grep '[a-z]' f", "two\nnineteen\n"},
		"only touched":           {"printf '\\0draft' >bin", "cp bin t; mv t bin", "tr -d '\\0' <bin", "draft"},
		"mode and content":       {"chmod +x bin", "printf '\\0host' >bin", "test -x bin; tr -d '\\0' <bin", "host"},
		"content and mode":       {"echo draft >f", "chmod 600 f", "stat -c %a f; cat f", "600\ndraft\n"},
		"line endings":           {"sed -i s/^2$/two/ f", "sed -i 's/$/\\r/' f", "head -3 f", "1\r\ntwo\r\n3\r\n"},
		"a folder that has gone": {"echo new >d/e/n", "rm -r d", "find d", "d\nd/e\nd/e/n\n"},
		"a folder of both":       {"mkdir n; echo a >n/a", "mkdir n; echo b >n/b", "cat n/a n/b", "a\nb\n"},
		"a deleted folder":       {"rm -r d", "echo host >d/new; touch d/.env", "ls -A d", ".env\nnew\n"},
		"deleted by both":        {"rm -r d", "rm d/h", "ls", "bin\nf\nl\n"},
		"changed kinds":          {"rm -r d f l; echo file >d; mkdir f; touch f/x; ln -s d l", "true", "cat l; ls f", "file\nx\n"},
	} {
		cases[name] = func(d draftCase) {
			d.diverge(mergeProject, c.inside, c.host)
			before, changes := d.host(describeTree), d.do("diff").Stdout
			d.says(d.do("apply"), 0)
			d.is(d.host(c.check), c.want)
			d.changes("")

			d.says(d.do("undo"), 0)
			d.is(d.host(describeTree), before)
			d.is(d.do("diff").Stdout, changes)
			d.says(d.do("undo"), 1, "no apply to undo")

			// A sync gives the draft what the apply gave the project.
			d.says(d.do("sync"), 0)
			d.is(d.host(describeTree), before)
			d.says(d.do("apply"), 0)
			d.is(d.host(c.check), c.want)
			d.is(d.inside(describeTree), d.host(strings.ReplaceAll(describeTree, "-name .git", `\( -name .git -o -name .env \)`)))
		}
	}
	draftCases(t, cases)
}

func TestAConflictChangesNothing(t *testing.T) {
	cases := map[string]func(draftCase){}
	for name, c := range map[string]struct{ inside, host, why string }{
		"the same line":      {"sed -i s/^2$/two/ f", "sed -i s/^2$/TWO/ f", `"f" was changed`},
		"keeping the mtime":  {"echo draft >d/h", "touch -r d/h .t; echo BASE >d/h; touch -r .t d/h", `"d/h" was changed`},
		"binary":             {"printf '\\0draft' >bin", "printf '\\0host' >bin", `"bin" was changed`},
		"deleted":            {"echo draft >f", "rm f", `"f" was deleted`},
		"made":               {"echo draft >n", "echo host >n", `"n" was made`},
		"deleted inside":     {"rm -r d", "echo host >d/e/g", `"d/e/g" was changed`},
		"a link":             {"ln -sf bin l", "ln -sf d/h l", `"l" was changed`},
		"made a link out":    {"echo draft >d/e/n", "mv d ../out-$$; ln -s ../out-$$ d", `"d/e/n" was in a folder that was replaced`},
		"a link into .git":   {"echo draft >d/config", "mkdir .git; rm -r d; ln -s .git d", `"d/config" was in a folder`},
		"a file on a folder": {"rm -r d; echo file >d", "touch d/new", `"d" was changed`},
	} {
		cases[name] = func(d draftCase) {
			d.diverge(mergeProject, "echo harmless >a; "+c.inside, c.host)
			project, draft := d.fingerprint("."), d.inside(describeTree)
			d.says(d.do("apply"), 1, "nothing was applied", c.why, "hint:")
			d.says(d.do("sync"), 1, "nothing was synced", c.why)
			d.is(d.fingerprint("."), project)
			d.is(d.inside(describeTree), draft)
			d.is(d.do("apply", "a").Stdout, "A\ta\n")
		}
	}
	draftCases(t, cases)
}

func TestAppliedContentIsTheBase(t *testing.T) {
	draftCases(t, map[string]func(draftCase){
		"for a merge": func(d draftCase) {
			d.diverge(mergeProject, "sed -i s/^2$/two/ f", "sed -i s/^19$/nineteen/ f")
			d.says(d.do("apply"), 0)
			d.inside("sed -i s/^two$/deux/ f")
			d.host("sed -i s/^10$/ten/ f")
			d.says(d.do("apply"), 0)
			d.is(d.host("grep '[a-z]' f"), "deux\nten\nnineteen\n")
		},
		"for a discard and a deletion": func(d draftCase) {
			d.diverge(mergeProject, "echo applied >f; rm -r d; mkdir -p n/m; echo new >n/m/a", "true")
			d.says(d.do("apply"), 0)
			d.inside("echo later >f; rm -r n; mkdir d; touch d/h")
			d.changes("A\td/h\nM\tf\nD\tn/m/a\n")
			d.says(d.do("discard", "n/m/a"), 0)
			d.changes("A\td/h\nM\tf\n")
			d.says(d.do("discard"), 0)
			d.changes("")
			d.is(d.inside(describeTree), d.host(describeTree))
		},
		"for the folders above a discard": func(d draftCase) {
			d.diverge(mergeProject, "rm -r f d/e; chmod 700 d", "true")
			d.says(d.do("apply"), 0)
			for _, c := range [][2]string{{"mkdir f; touch f/x", "f/x"}, {"mkdir d/e; touch d/e/x", "d/e/x"}, {"rm -r d", "d/h"}} {
				d.inside(c[0])
				d.says(d.do("discard", c[1]), 0)
				d.is(d.inside(describeTree), d.host(describeTree))
			}
		},
		"hunks, of what was reviewed": func(d draftCase) {
			d.diverge(mergeProject, "sed -i 's/^2$/two/; s/^10$/ten/; s/^19$/nineteen/' f", "echo host >>d/h")
			manager, ctx := d.Client(), d.t.Context()
			pinned, err := manager.ChangesAt(ctx, d.name, api.NewReview, false)
			d.must(err)
			d.inside("sed -i s/^two$/unseen/ f")
			hunk := func(c api.Change, n int) []api.Hunks {
				return []api.Hunks{{Path: c.Path, Revision: c.Revision, Hunks: []int{n}}}
			}
			if _, err := manager.ApplySelection(ctx, d.name, api.Selection{Hunks: hunk(pinned.Changes[0], 0)}); !api.IsCode(err, api.CodeConflict) {
				d.t.Fatalf("a hunk of a file that has changed since: %v", err)
			}
			_, err = manager.ApplySelection(ctx, d.name, api.Selection{Review: pinned.Review, Hunks: hunk(pinned.Changes[0], 0)})
			d.must(err)
			d.is(d.host("grep '[a-z]' f"), "two\n")
			_, err = manager.DiscardSelection(ctx, d.name, api.Selection{Hunks: hunk(d.listed().Changes[0], 1)})
			d.must(err)
			d.is(d.inside("grep '[a-z]' f"), "unseen\nnineteen\n")
		},
		"after a resolution": func(d draftCase) {
			d.diverge(mergeProject, "sed -i s/^2$/two/ f; rm -r d; echo draft >n", "sed -i s/^2$/TWO/ f; echo host >d/h; echo host >n")
			manager, ctx := d.Client(), d.t.Context()
			var resolutions []api.Resolution
			for path, take := range map[string]string{"f": api.TakeContent, "d/h": api.TakeProject, "n": api.TakeDraft} {
				conflict, err := manager.Conflict(ctx, d.name, "", path)
				d.must(err)
				resolutions = append(resolutions, api.Resolution{Path: conflict.Path, Revision: conflict.Revision, Take: take, Content: "both\n"})
			}
			_, err := manager.ApplySelection(ctx, d.name, api.Selection{Resolutions: resolutions})
			d.must(err)
			d.is(d.host("cat f d/h n; ls d"), "both\nhost\ndraft\nh\n")
			d.changes("")
			d.says(d.do("sync"), 0)
			d.is(d.inside(describeTree), d.host(describeTree))
		},
	})
}

func (d draftCase) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}
