package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

const threeHunks = "sed -i 's/^2$/two/; s/^10$/ten/; s/^19$/nineteen/' f"

// answer runs a command with -p, and gives it one answer a line.
func (d draftCase) answer(verb, answers string) harness.Result {
	d.t.Helper()
	return d.CLI(verb, d.name, "-p").Stdin(answers).Run()
}

func (d draftCase) lacks(text string, parts ...string) {
	d.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			d.t.Fatalf("%q is in %q", part, text)
		}
	}
}

func TestReviewByHunk(t *testing.T) {
	cases := map[string]func(draftCase){
		"on a terminal, only what was shown": func(d draftCase) {
			d.diverge(mergeProject, threeHunks+`; printf '\033]52;c;x\007\n' >g`, "true")
			p := d.CLI("apply", d.name, "-p").StartPTY()
			p.Expect("\x1b[32m+two")
			p.Expect("(1/3) Apply this hunk")
			d.inside("sed -i s/^ten$/unseen/ f; echo unseen >g; touch later")
			for _, step := range [][2]string{{"?", "q - ask no more"}, {"n", "(2/3)"}, {"a", "Apply this new file"}, {"y", "applied 2 changes"}} {
				p.Send(step[0] + "\n")
				p.Expect(step[1])
			}
			d.lacks(p.Wait().Stdout, "\x1b]52")
			d.is(d.host("grep '[a-z]' f; cat g; ls"), "ten\nnineteen\n\x1b]52;c;x\a\nbin\nd\nf\ng\nl\n")

			p = d.CLI("discard", d.name, "-p", "f").StartPTY()
			p.Expect("(1/2) Discard this hunk")
			p.Send("y\n")
			p.Expect("(2/2)")
			p.CloseInput()
			d.says(p.Wait(), 0)
			d.is(d.inside("grep '[a-z]' f"), "unseen\nnineteen\n")
		},
		"Ctrl-C, and a draft that moved on": func(d draftCase) {
			d.diverge(mergeProject, threeHunks, "true")
			before := d.fingerprint(".")
			p := d.CLI("apply", d.name, "-p").StartPTY()
			p.Expect("(1/3)")
			p.Send("y\n")
			p.Expect("(2/3)")
			p.Send("\x03")
			if result := p.Wait(); result.Code == 0 {
				d.t.Fatal(result)
			}
			d.is(d.fingerprint("."), before)

			p = d.CLI("discard", d.name, "-p").Start()
			p.ExpectStderr("(1/3)")
			d.inside("echo more >>f")
			p.Send("a\n")
			d.says(p.Wait(), 1, "nothing was discarded")
			d.is(d.inside("grep '[a-z]' f"), "two\nten\nnineteen\nmore\n")
		},
		"whole changes": func(d draftCase) {
			d.diverge(mergeProject+"; mkdir keep; touch keep/a", `printf '\0draft' >bin; rm -r d keep; mkdir empty; chmod +x f; rm l; mkdir l; touch l/in 'sp ace'`, "true")
			d.says(d.answer("apply", "y\ny\ny\ny\ny\nn\ny\nn\n"), 0, "this binary change", "this deletion", "this new folder", "644 to 755", "this replacement")
			d.is(d.host("tr -d '\\0' <bin; test -x f; ls . keep l"), "draft.:\nbin\nempty\nf\nkeep\nl\n\nkeep:\na\n\nl:\nin\n")
			d.changes("D\tkeep/a\nA\tsp ace\n")
			d.says(d.answer("discard", "y\ny\n"), 0, "snap restore")
			d.is(d.inside(describeTree), d.host(describeTree))
		},
		"beside the user's edits": func(d draftCase) {
			d.diverge(mergeProject, threeHunks+"; echo draft >d/h", "sed -i s/^6$/six/ f; echo host >d/h")
			d.says(d.answer("apply", "n\ny\nd\n"), 0, "passed over d/h", "draftbox diff "+d.name+" --conflicts", "merges with")
			d.is(d.host("grep '[a-z]' f; cat d/h"), "six\nten\nhost\n")
			d.says(d.do("undo"), 0)
			d.is(d.host("grep '[a-z]' f"), "six\n")
		},
	}
	for _, base := range []string{"frozen", "live"} {
		cases["from a pipe, "+base] = func(d draftCase) {
			d.host(mergeProject)
			d.says(d.Draftbox("create", "--base", base, "--name", d.name), 0)
			d.inside(threeHunks)
			for _, none := range []string{"", "q\n", "n\nn\nn\n", "d\ny\n", "what\n\n"} {
				d.says(d.answer("apply", none), 0, "nothing to apply")
			}
			d.says(d.answer("discard", "q\n"), 0, "nothing to discard")
			d.is(d.answer("apply", "\ufeffNo\r\n YES \r\n").Stdout, "M\tf\n")
			d.is(d.host("grep '[a-z]' f"), "ten\n")
			d.says(d.answer("discard", "y\nn"), 0, "(2/2)", "discarded 1 change")
			d.is(d.inside("grep '[a-z]' f"), "ten\nnineteen\n")
			d.says(d.answer("apply", "y\n"), 0, "(1/1)")
			d.is(d.host("grep '[a-z]' f"), "ten\nnineteen\n")
			d.changes("")
		}
	}
	draftCases(t, cases)
}

func (d draftCase) pin() string {
	d.t.Helper()
	return regexp.MustCompile(`rev_\w+`).FindString(d.do("diff", "--review", "new").Stderr)
}

func TestApplyTakesWhatWasReviewed(t *testing.T) {
	cases := map[string]func(draftCase){"not from before a sync": func(d draftCase) {
		d.diverge(mergeProject, "sed -i s/^2$/two/ f", "sed -i s/^19$/nineteen/ f")
		id := d.pin()
		d.says(d.do("sync"), 0)
		d.says(d.do("apply", "--review", id), 1, "has no review")
		d.is(d.host("grep '[a-z]' f"), "nineteen\n")
	}}
	for _, base := range []string{"frozen", "live"} {
		cases[base] = func(d draftCase) {
			d.host(mergeProject)
			d.says(d.Draftbox("create", "--base", base, "--name", d.name), 0)
			d.inside("echo seen | tee f >new; rm d/h; ln -sf bin l")
			seen := d.inside(describeTree)
			line := d.CLI("diff", d.name).StartPTY().ExpectMatch(`draftbox (apply \S+ --review (\S+))\r`)
			patch := d.do("diff").Stdout
			d.inside("echo else >f; rm new bin; echo back >d/h; touch later")
			d.is(d.do("diff", "--review", line[2]).Stdout, patch)
			d.says(d.do("apply", "--review", "rev_absent"), 1, "has no review", "hint:")
			d.says(d.Draftbox(strings.Fields(line[1])...), 0, "applied 4 changes")
			d.is(d.host(describeTree), seen)
			// On a live base, the applied file shows through where the sandbox has deleted its own.
			d.changes("D\tbin\nA\td/h\nM\tf\nA\tlater\n" + map[string]string{"frozen": "D\tnew\n"}[base])

			id := d.pin()
			d.says(d.do("discard"), 0)
			d.says(d.do("apply", "--review", id), 1, "has no review")
		}
	}
	draftCases(t, cases)
}

func TestConflictsInTheCLI(t *testing.T) {
	cases := map[string]func(draftCase){}
	for side, want := range map[string]string{api.TakeDraft: "two\ndraft\n", api.TakeProject: "TWO\nnineteen\nhost\n"} {
		cases[side] = func(d draftCase) {
			d.diverge(mergeProject, `sed -i s/^2$/two/ f; printf '\0draft\n' >bin; touch a`, `sed -i 's/^2$/TWO/; s/^19$/nineteen/' f; printf '\0host\n' >bin`)
			d.says(d.do("diff"), 0, "conflict at f", "conflict at bin")
			d.is(d.do("diff", "--conflicts", "f").Stdout, "conflict at f: changed on the host\n"+
				"1\n<<<<<<< project\nTWO\n||||||| base\n2\n=======\ntwo\n>>>>>>> draft\n3\n4\n5\n... 15 lines\n")
			var conflicts []api.Conflict
			d.CLI("diff", d.name, "--conflicts", "--json").JSON(&conflicts)
			if len(conflicts) != 2 || conflicts[0].Path != "bin" || len(conflicts[0].Chunks) > 0 {
				d.t.Fatalf("got %+v", conflicts)
			}
			before := d.host(describeTree)
			d.says(d.do("apply", "--take", "mine"), 1, "draft or project")
			d.says(d.do("apply", "--take", side, "-p"), 1, "--take")
			d.says(d.do("apply", "--take", side, "f"), 0)
			d.changes("A\ta\nM\tbin\n")
			d.says(d.do("apply", "--take", side), 0)
			d.is(d.host("test -e a; grep -i '[a-z]' f; tr -d '\\0' <bin"), want)
			d.changes("")
			d.is(strings.TrimSpace(d.do("diff", "--conflicts", "--json").Stdout), "[]")
			// Keeping the project's side of f wrote nothing, so it left nothing to undo.
			for range map[string]int{api.TakeDraft: 2, api.TakeProject: 1}[side] {
				d.says(d.do("undo"), 0)
			}
			d.is(d.host(describeTree), before)
		}
	}
	draftCases(t, cases)
}

func TestReviewSaysWhatToCheck(t *testing.T) {
	draftCases(t, map[string]func(draftCase){
		"what runs on the host, and links that leave": func(d draftCase) {
			d.diverge(`mkdir lib; echo '{"version": "1"}' | tee package.json >lib/package.json`, `mkdir -p .github/workflows .vscode .claude
touch .github/workflows/ci.yml .vscode/tasks.json .claude/settings.json .mcp.json Makefile .envrc draftbox.yaml plain.c
echo '{"scripts": {"postinstall": "x"}}' >package.json; echo '{"version": "2"}' >lib/package.json
ln -s /etc out; ln -s .. lib/up; ln -s lib/up/.. round; ln -s .git/hooks hooks`, "true")
			flags := []string{"check out: this link leads out", "check round: this link leads out", "check hooks: this link leads into .git"}
			for path := range strings.FieldsSeq(".github/workflows/ci.yml .vscode/tasks.json .claude/settings.json .mcp.json Makefile draftbox.yaml package.json") {
				flags = append(flags, "check "+path+":")
			}
			for _, result := range []harness.Result{d.do("diff"), d.do("diff", "--stat"), d.answer("apply", strings.Repeat("n\n", 20)), d.do("apply")} {
				d.says(result, 0, flags...)
				// The default hides it, and then it is named as left out.
				d.says(result, 0, ".envrc:")
				d.lacks(result.Stderr, "check plain.c", "check lib/")
			}
		},
		"two drafts at one file": func(d draftCase) {
			d.diverge(mergeProject, "echo a | tee f >own", "true")
			other := d.name + "-other"
			d.MustDraftbox("create", "--name", other)
			d.MustDraftbox("exec", other, "--", "sh", "-c", "echo b >f")
			d.Eventually("the overlap", func() bool { return strings.Contains(d.do("diff").Stderr, "f is also changed in "+other) })
			result := d.do("apply")
			d.says(result, 0, "f is also changed in "+other)
			d.lacks(result.Stderr, "own is also")
			d.says(d.Draftbox("apply", other), 1, "conflicts with the project")
		},
		"ignored files are counted": func(d draftCase) {
			d.Repo(map[string]string{".gitignore": "dist\n*.log\n"})
			d.create("")
			d.inside("mkdir -p dist/in; touch dist/secret-name dist/in/b secret-name.log seen")
			for _, result := range []harness.Result{d.do("diff", "--name-status"), d.do("diff"), d.do("apply")} {
				d.says(result, 0, "3 git-ignored files")
				d.lacks(result.Stdout+result.Stderr, "secret-name")
			}
			d.is(d.host("ls"), "seen\n")
		},
	})
}

func TestACheckoutWithCRLF(t *testing.T) {
	const checkout = "git init -q; git config core.autocrlf true; seq 20 | tee f >g; git add -A; git commit -qm first; rm f g; git checkout -q ."
	const endings = `git ls-files --eol f g | awk '{print $2}'; grep -h '[a-z]' f g`
	draftCases(t, map[string]func(draftCase){
		"hunks and merges keep it": func(d draftCase) {
			d.diverge(checkout, `git diff --exit-code; sed -i 's/^2\r/two\r/; s/^19\r/nineteen\r/' f; git checkout g`, `sed -i 's/^10\r/ten\r/' f`)
			d.is(d.do("diff", "--stat").Stdout, "M  +2 -2  f\n1 change, 2 lines added, 2 deleted\n")
			d.says(d.answer("apply", "y\nn\n"), 0)
			d.is(d.host(endings), "w/crlf\nw/crlf\ntwo\r\nten\r\n")
			d.says(d.do("sync"), 0)
			d.host("draftbox diff " + d.name + " | git apply")
			d.is(d.host(endings), "w/crlf\nw/crlf\ntwo\r\nten\r\nnineteen\r\n")
			d.changes("")
		},
		"a tool that writes LF still merges": func(d draftCase) {
			d.diverge(checkout, "seq 20 | sed s/^2$/two/ >f", `sed -i 's/^10\r/ten\r/' f`)
			d.says(d.do("apply"), 0)
			d.is(d.host(endings), "w/crlf\nw/crlf\ntwo\r\nten\r\n")
		},
	})
}

// Package project tests the hosts that take these for one name, or refuse them.
func TestNamesThatOnlyOtherHostsConfuseApplyHere(t *testing.T) {
	draftCases(t, map[string]func(draftCase){"and .git in no spelling": func(d draftCase) {
		d.diverge("echo 0 >readme", "n=0; for name in README caf\u00e9 cafe\u0301 nul.txt 'dot.' a:b; do echo $((n+=1)) >$name; done", "true")
		want := d.inside(describeTree)
		d.inside("for name in .GIT git~1 '.git ' .g\u200cit .git::stream; do mkdir \"$name\"; touch \"$name/config\"; done")
		d.says(d.do("apply"), 0, "applied 6 changes", "left out .GIT", "left out git~1")
		d.is(d.host(describeTree), want)
	}})
}
