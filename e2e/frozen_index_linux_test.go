package e2e

import "testing"

// diff-files names each file whose lstat is not what the index says, and these are the ones that git status would read.
func TestFrozenIndexDescribesTheCopies(t *testing.T) {
	const (
		toRead = "git diff-files --name-only"
		// put leaves the size and the mtime as they were, and is older than any index.
		put = `put() { echo "$2" >"$1"; touch -d 2020-01-01 "$1"; }; `
	)
	draftCases(t, map[string]func(draftCase){
		"clean files need no reading, and dirty ones stay dirty": func(d draftCase) {
			// The long paths make an index of several pieces.
			d.freeze(put + `git init -q; deep=$(printf '%0250d/' $(seq 12)); mkdir -p $deep; (cd $deep; touch -d 2020-01-01 $(seq 100))
				for f in clean later sly edited gone; do put $f 1; done; git add -A; git commit -qm files
				put sly 2; put edited 22; rm gone`)
			d.is(d.inside(toRead), "edited\ngone\nsly\n")
			// By this time git knows which entries are too new to trust.
			const written = "stat -c %.9Y .git/index"
			d.is(d.inside("git fsck --no-progress; "+written), d.host(written))
			d.is(d.inside("git status --porcelain"), " M edited\n D gone\n M sly\n")
			d.changes("")

			layers := len(d.layers())
			same := d.another("same")
			same.freeze(":")
			if len(d.layers()) != layers {
				d.t.Error("an unchanged project got a new layer")
			}
			// Git may compare only the seconds of a ctime, here as on the host.
			const edit = `was=$(stat -c %Z clean); while put clean 2; [ $(stat -c %Z clean) = $was ]; do sleep 0.1; done; `
			d.is(same.inside(put+edit+toRead), "clean\nedited\ngone\nsly\n")

			// First a new file above the old index, and then a new index above the old files.
			file, index := d.another("file"), d.another("index")
			file.freeze(put + "put later 2")
			d.is(file.inside(toRead), "edited\ngone\nlater\nsly\n")
			index.freeze("git add edited")
			d.is(index.inside(toRead), "gone\nlater\nsly\n")
		},
		"a linked worktree": func(d draftCase) {
			d.host(put + `git init -q; put clean 1; put sly 1; git add -A; git commit -qm files; git worktree add -q "$PWD-linked"`)
			d.Project += "-linked"
			d.freeze(put + "put clean 1; put sly 1; git update-index --refresh; put twin 2; mv twin sly")
			d.is(d.inside(toRead), "sly\n")
			d.changes("")
		},
	})
}
