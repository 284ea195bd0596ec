package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	// frozenSecret must never reach the state folder.
	frozenSecret = "made-up-secret-4711"
	// frozenListing prints all that a base must keep of a tree.
	frozenListing = `find . -mindepth 1 \( -type d -printf '%p %m\n' -o -type l -printf '%p %l\n' -o -type f -printf '%p %m %s %T@\n' \) | LC_ALL=C sort
		find . -type f -size -9M -exec cksum {} + | LC_ALL=C sort`
)

// freeze runs a script on the host, and then makes the sandbox on a frozen base.
func (d draftCase) freeze(script string, options ...string) {
	d.t.Helper()
	d.host(script)
	d.MustDraftbox(append([]string{"create", "--name", d.name}, options...)...)
}

// another is a further sandbox of the same project.
func (d draftCase) another(suffix any) draftCase {
	d.name = fmt.Sprint(d.name, "-", suffix)
	return d
}

func (d draftCase) layersDir() string { return filepath.Join(d.Paths().Guest(), "layers") }

// layers lists the folders of the world's layers.
func (d draftCase) layers() []string {
	folders, _ := filepath.Glob(filepath.Join(d.layersDir(), "ly_*"))
	return folders
}

// keepsNo fails if any file of the state folder holds the text.
func (d draftCase) keepsNo(text string) {
	d.t.Helper()
	d.is(d.Holding(text), "")
}

func (d draftCase) warnings() (codes []string) {
	var sandbox api.Sandbox
	d.CLI("inspect", d.name, "--json").JSON(&sandbox)
	for _, w := range sandbox.Warnings {
		codes = append(codes, w.Code)
	}
	return codes
}

func TestFrozenBase(t *testing.T) {
	draftCases(t, map[string]func(draftCase){
		"host edits show only in later sandboxes": func(d draftCase) {
			d.freeze("mkdir dir gone kept; echo 1 | tee edited file dir/f gone/f kept/f kept/g mode; ln -s edited link")
			before := d.host(frozenListing)
			d.host(`echo 2 >twin; touch -r edited twin; cp -p twin edited; rm -r dir gone file kept/g link
				echo 2 >dir; mkdir file; echo 2 >file/f; chmod +x mode; chmod 700 kept; ln -s dir link`)
			later := d.another("later")
			later.freeze(":")
			d.is(later.inside(frozenListing), d.host(frozenListing))
			d.is(d.inside(frozenListing), before)
			d.says(d.do("stop"), 0)
			d.is(d.inside(frozenListing), before)
			d.changes("")
			// What was deleted beneath does not come back with its folder.
			last := d.another("last")
			last.freeze("rm dir; mkdir dir gone")
			d.is(last.inside(frozenListing), d.host(frozenListing))
		},
		"odd files": func(d draftCase) {
			d.freeze(`for name in ' a b ' -rf "$(printf 'new\nline')" "$(printf '\377\376')" 'a:b,c\d' .wh.x é "$(printf '%0255d' 0)"; do echo x >"./$name"; done
				mkdir -p empty closed "$(printf 'deep/%.0s' $(seq 300))"; echo x >closed/f; chmod 444 closed/f; chmod 555 closed
				: >zero; echo x >open; chmod 666 open; touch -d 1960-01-01 old; ln open hard
				ln -s /etc/passwd out; ln -s nowhere dangling; ln -s loop loop; ln -s closed folder
				seq 200000 >long; head -c 600000 /dev/zero >zeros; mkfifo fifo
				truncate -s 5G sparse; echo middle | dd of=sparse bs=1M seek=3000 conv=notrunc status=none`)
			d.is(d.inside(frozenListing), d.host(frozenListing))
			d.is(d.inside("test ! -e fifo; test $(stat -c %b sparse) -lt 2048; dd if=sparse bs=1M skip=3000 count=1 status=none | tr -d '\\0'"), "middle\n")
			d.changes("")
		},
		"hidden files enter no layer": func(d draftCase) {
			d.WriteAll(map[string]string{
				".env": frozenSecret, "a/b/c/.env.local": frozenSecret, "a/.ENV": frozenSecret, "a/.env.d/f": frozenSecret,
				"secrets/key": frozenSecret, "a/b/id.pem": frozenSecret, "a/.env.example": "", "draftbox.yaml": `hide: ["secrets/**", "*.pem"]`,
			})
			d.Symlink(".env", "link")
			d.says(d.Draftbox("create", "--name", d.name), 0, "hid", ".env")
			d.Write("a/b/.env", frozenSecret)
			d.says(d.do("sync", "-f"), 0)
			d.is(d.inside("find . ! -type d | LC_ALL=C sort"), "./a/.env.example\n./draftbox.yaml\n./link\n")
			d.keepsNo(frozenSecret)
		},
		"a stricter profile gets no laxer base": func(d draftCase) {
			d.freeze("touch key other")
			strict := d.another("strict")
			strict.freeze(":", "--profile", d.Write(filepath.Join(d.Home, "hiding.yaml"), "hide: [key]"))
			d.is(strict.inside("ls"), "other\n")
		},
		"unreadable files": func(d draftCase) {
			d.host("mkdir closed; echo x | tee closed/f shut open")
			if d.UID == 0 {
				// Root takes only what the project's owner may read.
				d.host("chown 4711:4711 closed shut")
			}
			d.host("chmod 0 closed shut")
			d.says(d.Draftbox("create", "--name", d.name), 0, "closed", "shut", "cannot be read")
			d.is(d.inside("ls"), "open\n")
			d.changes("")
			d.host("chmod 755 closed shut")
			d.says(d.do("sync", "-f"), 0)
			d.is(d.inside("cat closed/f shut"), "x\nx\n")
			d.is(fmt.Sprint(slices.Contains(d.warnings(), "unreadable")), "false")
		},
		"large ignored folders": func(d draftCase) {
			d.host(`printf 'big\nsmall\n' >.gitignore; mkdir -p big/a big/b small; truncate -s 300M big/a/f big/b/f; truncate -s 600M kept; touch small/f`)
			const files = "find * -type f | sort | xargs"
			d.says(d.Draftbox("create", "--name", d.name), 0, "leaves out", "big", "--include")
			d.is(d.inside(files), "kept small/f\n")
			d.changes("")
			for i, c := range [][2]string{{"big/", "big/a/f big/b/f "}, {"./big/b", "big/b/f "}} {
				with := d.another(i)
				with.freeze(":", "--include", c[0])
				d.says(with.do("sync", "-f"), 0)
				d.is(with.inside(files), c[1]+"kept small/f\n")
				d.is(fmt.Sprint(slices.Contains(with.warnings(), "left_out")), "false")
			}
			d.says(d.Draftbox("create", "--include", "../x"), 1, "not a path in the project")
			d.says(d.Draftbox("create", "--include", "bgi"), 1, "bgi", "hint:")
			d.says(d.Draftbox("create", "--include", "big", "--base", "live", "--machine", "local"), 1, "--base frozen")
		},
		onLocal + "the project holds a mount point": func(d draftCase) {
			d.Mkdir("data")
			unshare := []string{"unshare", "--mount"}
			if d.UID != 0 {
				unshare = append(unshare, "--map-current-user", "--keep-caps")
			}
			script := `mount -t tmpfs none data; echo mounted >data/f; trap 'draftbox shutdown' EXIT
				setpriv --ambient-caps=-all --inh-caps=-all draftbox run --base frozen --apply -- sh -c 'cat data/f; echo new >g'; cat g`
			// Its own Draftbox, so that the manager starts in the mount namespace.
			d.is(d.Host(append(unshare, "sh", "-ec", script)...).Env("DRAFTBOX_HOME="+filepath.Join(d.Dir, d.name)).Must(), "mounted\nnew\n")
		},
		"the project moves away": func(d draftCase) {
			d.Repo(map[string]string{"f": "old\n"})
			d.freeze(":")
			d.inside("echo new >>f")
			d.says(d.do("stop"), 0)
			away := d
			away.World = d.For(d.t)
			away.Project = d.Home
			away.host("mv " + d.Project + " " + d.Project + ".moved")
			d.is(away.inside("cat f; git status --porcelain"), "old\nnew\n M f\n")
			d.is(away.host("draftbox cp "+d.name+":f "+d.name+"-saved; cat "+d.name+"-saved"), "old\nnew\n")
			away.MustDraftbox("fork", d.name, d.name+"-fork")
			away.says(away.do("apply"), 1, d.Project, "hint:")
			away.says(away.do("sync", "-f"), 1, d.Project, "hint:")
			away.says(away.do("rm"), 1, "unapplied")
			if _, err := os.Lstat(d.Project); err == nil {
				d.t.Fatal("the project's folder was made again")
			}
			away.host("mv " + d.Project + ".moved " + d.Project)
			d.says(d.do("apply"), 0)
			d.is(d.Read("f"), "old\nnew\n")
			d.Remove(d.Project)
			d.is(away.another("fork").inside("cat f"), "old\nnew\n")
			away.says(away.do("rm", "-f"), 0)
		},
	})
}

func TestFrozenGit(t *testing.T) {
	const remote = "git remote add origin https://me:" + frozenSecret + "@example.com/r"
	commits := func(d draftCase, repository string) {
		before := d.fingerprint(repository)
		d.is(d.inside("git status --porcelain; echo new >g; git add g; git commit -qm inside; git log -1 --format=%s; git remote get-url origin"), "inside\nhttps://example.com/r\n")
		d.changes("A\tg\n")
		d.is(d.fingerprint(repository), before)
		d.keepsNo(frozenSecret)
	}
	// withSubmodule makes the project a repository that has one in sub.
	withSubmodule := func(d draftCase) {
		library := filepath.Join(d.Home, d.name+"-library")
		d.Write(library+"/l", "library\n")
		d.Commit(library)
		d.Repo(map[string]string{"f": "one\n"})
		d.host("git -c protocol.file.allow=always submodule -q add " + library + " sub; git commit -qm sub; cd sub; git remote remove origin; " + remote)
	}
	draftCases(t, map[string]func(draftCase){
		"credentials, in nested repositories too": func(d draftCase) {
			withSubmodule(d)
			d.freeze(remote + "; echo clone >.git/info/exclude; git init -q clone; cd clone; " + remote)
			d.is(d.inside("git -C sub remote get-url origin; git -C clone remote get-url origin"), strings.Repeat("https://example.com/r\n", 2))
			d.another("later").freeze("git config http.extraHeader 'Authorization: Bearer " + frozenSecret + "'")
			commits(d, d.Project)
		},
		"a linked worktree": func(d draftCase) {
			d.Repo(map[string]string{"f": "one\n", "private": ""})
			main := d.Project
			d.host(remote + "; git worktree add -q " + main + "-linked")
			d.Project += "-linked"
			d.freeze(":")
			d.host("git commit -q --allow-empty -m later")
			d.is(d.inside("test ! -e "+main+"/private; git log --format=%s"), "Add files\n")
			commits(d, main)
		},
		"a submodule as the project": func(d draftCase) {
			withSubmodule(d)
			super := d.Project
			d.Project += "/sub"
			d.freeze(":")
			commits(d, super)
		},
		"from a commit with a submodule": func(d draftCase) {
			withSubmodule(d)
			d.freeze("cd sub; echo ahead >l; git commit -qam ahead; echo dirty >l; touch stray", "--from", "HEAD")
			d.is(d.inside("git status --porcelain; ls sub; cat sub/l"), "l\nlibrary\n")
			d.changes("")
		},
	})
}
