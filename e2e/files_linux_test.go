package e2e

import (
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// fileQueries holds what the routes of [apiRoutes] need after their path.
var fileQueries = map[string]string{
	"GET /v1/images/export":  "?name=kept",
	"POST /v1/images/import": "?name=imported",
	"DELETE /v1/images":      "?name=doomed",

	"GET /v1/comparisons":      "?from=work&to=work",
	"GET /v1/comparisons/diff": "?from=work&to=work",

	"GET /v1/sandboxes/{name}/conflict":      "?path=both.txt",
	"GET /v1/sandboxes/{name}/files/content": "?path=a.txt",
	"PUT /v1/sandboxes/{name}/files/content": "?path=/tmp/put",
	"POST /v1/sandboxes/{name}/files":        "?path=/tmp/made",

	"GET /v1/sandboxes/{name}/changes/content": "?path=new.txt&side=after",
}

// cp takes "@" for the sandbox's name.
func (d draftCase) cp(source, destination string, code int, texts ...string) {
	d.t.Helper()
	named := strings.NewReplacer("@", d.name)
	d.says(d.Draftbox("cp", named.Replace(source), named.Replace(destination)), code, texts...)
}

func (d draftCase) filesRoute(rest string) string { return "/v1/sandboxes/" + d.name + "/files" + rest }

func TestFilesCopy(t *testing.T) {
	draftCases(t, map[string]func(d draftCase){
		"round trip": func(d draftCase) {
			d.create("")
			d.host(`mkdir -p ../trip/sub/empty ../trip/closed; cd ../trip; head -c 20000000 /dev/urandom >big; : >empty
				echo x >closed/in; chmod 555 closed; echo x >tool; chmod 751 tool; ln -s /no/where dangling; ln -s sub linked
				for n in "$(printf 'a\377\nb')" ' -r; %41+&#?,é' 'c:\d'; do echo odd >"sub/$n"; done`)
			const describe = `; find . -printf '%p %y %m %l\n' | LC_ALL=C sort; find . -type f -exec cksum {} + | LC_ALL=C sort`
			want := d.host("cd ../trip" + describe)
			d.says(d.do("stop"), 0)
			d.cp("../trip", "@:copy", 0)
			d.is(d.inside("cd copy"+describe), want)
			d.cp("@:/workspace/copy", "../back", 0)
			d.is(d.host("cd ../back"+describe), want)
			d.is(d.host("ls -A"), "")
		},
		"existing destinations": func(d draftCase) {
			d.create("mkdir src out; echo one >src/f; chmod 4755 src/f; echo old >file; chmod 700 out")
			d.cp("src", "@:/tmp", 0)
			d.cp("src/.", "@:/tmp", 0)
			d.cp("src/f", "@:file", 0)
			d.is(d.inside("cat /tmp/src/f /tmp/f file; stat -c %a file"), "one\none\none\n755\n")
			d.cp("@:/tmp/src", "out", 0)
			d.cp("@:/tmp/src/.", "out", 0)
			d.cp("@:src/f", "file", 0)
			d.is(d.host("cat out/src/f out/f file; stat -c %a out file"), "one\none\none\n700\n755\n")
			d.cp("src", "@:file", 1, "another kind", "hint:")
			d.cp("@:src", "file", 1, "another kind")
			d.cp("file", "@:absent/", 1, "no such file")
			d.cp("@:file", "absent/", 1, "no such file")
			d.cp("absent", "@:", 1, "no such file", "hint:")
			d.cp("file", "out", 1, "exactly one")
			d.cp("@:file", "@:other", 1, "exactly one")
		},
		"refusals": func(d draftCase) {
			d.create("echo secret >.env; echo x >f")
			canary := d.Write("../canary/file", "canary")
			d.inside("mkdir d; mkfifo d/pipe; echo x >d/z; ln -s /proc/self/environ environ; ln -s " + canary + " leak; ln -s " + d.Path("../canary") + " way")
			owner := d.HTTP(d.Token("owner"))
			for _, path := range []string{"/proc/self/environ", "/proc/1/exe", "/proc/self/root/etc/passwd", "environ", "d/pipe", "/dev/zero", "d", "a%00"} {
				apiProblem(d.t, owner.Do("GET", d.filesRoute("/content?path="+path), nil), 400, api.CodeInvalidRequest)
			}
			for _, path := range []string{".env", "leak", "way/file", canary} {
				apiProblem(d.t, owner.Do("GET", d.filesRoute("/content?path="+path), nil), 404, api.CodeNotFound)
			}
			for _, query := range []string{"d/pipe", "/proc/self/comm", "/dev/shm/x", "d", "x&mode=4755"} {
				apiProblem(d.t, owner.Do("PUT", d.filesRoute("/content?path="+query), "x"), 400, api.CodeInvalidRequest)
			}
			d.cp("@:/proc/self", "../proc", 1, "part of /proc")
			d.cp("f", "@:way/file", 1, "no such file")
			d.cp("f", "@:leak", 0)
			d.cp("@:", "../all", 1, "left out", "pipe")
			d.is(d.host("cd ../all; ls -A . d"), ".:\nd\nenviron\nf\nleak\nway\n\nd:\nz\n")
			d.is(d.Read(canary), "canary")
		},
		"links and repositories on the way out": func(d draftCase) {
			d.create("mkdir -p out/real; echo mine >out/real/f; ln -s real out/dir; ln -s real/f out/file")
			d.inside("cd /tmp; mkdir -p a/dir b/.git b/s/.GIT b/git~1; echo x >a/dir/f; echo x >b/file; echo x >'b/s/.git.'")
			d.cp("@:/tmp/a/.", "out", 1, "another kind")
			d.cp("@:/tmp/b/file", "out/file", 1, "another kind")
			d.cp("@:/tmp/b/.", "out", 0, "left out", ".GIT")
			d.cp("@:/tmp/b/.git", "out", 0, "left out")
			d.is(d.host("cd out; cat real/f file; ls -A . s"), "mine\nx\n.:\ndir\nfile\nreal\ns\n\ns:\n")
		},
		"links that the sandbox chose, and bare repositories": func(d draftCase) {
			d.create("mkdir -p out half/objects half/refs; echo mine >out/f")
			d.inside(`cd /tmp; mkdir -p a l/s r/bare/objects r/bare/refs r/bare/hooks r/plain/hooks h; ln -s /no/where a/f
				ln -s ../f l/s/near; ln -s ../../f l/s/far; ln -s /no/where l/abs; ln -s .. l/s/top; ln -s top/.. l/s/via
				touch r/bare/HEAD r/bare/config r/plain/config h/HEAD h/config`)
			d.cp("@:/tmp/a/.", "out", 1, "another kind")
			d.cp("@:/tmp/a/f", "out/f", 1, "another kind")
			d.is(d.host("cat out/f"), "mine\n")
			links := d.Draftbox("cp", d.name+":/tmp/l", "l")
			d.says(links, 0, "far is a link", "abs is a link", "via is a link")
			if strings.Count(links.Stderr, "may lead out") != 3 {
				d.t.Errorf("want a notice for three links, got %q", links.Stderr)
			}
			d.cp("@:/tmp/r", "r", 0, "bare/config", "bare/hooks")
			d.cp("@:/tmp/h/.", "half", 0, "left out")
			d.is(d.host("ls r/bare; ls r/plain; ls half"), "HEAD\nobjects\nrefs\nconfig\nhooks\nHEAD\nobjects\nrefs\n")
		},
		"read-only draft": func(d draftCase) {
			d.host("echo x >f; mkdir d")
			d.MustDraftbox("create", "--name", d.name, "--profile", "strict")
			d.cp("f", "@:g", 1, "read-only", "hint:")
			d.cp("d", "@:e", 1, "read-only")
			d.cp("f", "@:/tmp", 0)
		},
		"whole or not at all": func(d draftCase) {
			d.host("echo old >f; head -c 5000000 /dev/urandom >../five")
			d.MustDraftbox("create", "--name", d.name, "--disk", "8m")
			d.cp("../five", "@:first", 0)
			d.cp("../five", "@:f", 1, "disk limit")
			broken := errors.New("broken")
			err := d.Client().WriteFile(d.Context(), d.name, "f", "", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(broken)))
			if !errors.Is(err, broken) {
				d.t.Fatalf("a failing source gave %v", err)
			}
			d.Eventually("only the old content is left", func() bool { return d.inside("cat f; ls -A") == "old\nf\nfirst\n" })
		},
		"a stop cuts a download short": func(d draftCase) {
			d.create("truncate -s 200M big")
			request, _ := http.NewRequestWithContext(d.Context(), http.MethodGet, d.Endpoint()+d.filesRoute("/content?path=big"), nil)
			request.Header.Set("Authorization", "Bearer "+d.Token("owner"))
			response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
			if err != nil {
				d.t.Fatal(err)
			}
			defer response.Body.Close()
			d.says(d.do("stop"), 0)
			d.says(d.do("start"), 0)
			if _, err := io.Copy(io.Discard, response.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
				d.t.Fatalf("the download ended with %v", err)
			}
		},
		"live: viewer": func(d draftCase) {
			d.create("echo '<p>' >page.html")
			d.inside(`echo token >~/token; ln -s ~/token abs; ln -s ../token rel; ln -s page.html near`)
			viewer := d.HTTP(d.Token("viewer"))
			for _, path := range []string{"page.html", "near", "/workspace/page.html", d.Path("page.html")} {
				r := viewer.Do("GET", d.filesRoute("/content?path="+path), nil)
				d.is(r.Body+r.Header.Get("Content-Type")+" "+r.Header.Get("Content-Disposition")+" "+r.Header.Get("Content-Security-Policy"),
					"<p>\napplication/octet-stream attachment sandbox; default-src 'none'")
			}
			for _, path := range []string{"abs", "rel", "../token", d.Home + "/token", "/workspace/../token", "/etc/passwd"} {
				apiProblem(d.t, viewer.Do("GET", d.filesRoute("/content?path="+path), nil), 403, api.CodeForbidden)
			}
			apiProblem(d.t, viewer.Do("GET", d.filesRoute("?path=.."), nil), 403, api.CodeForbidden)
			// What the host adds later shows, unless it is to be hidden.
			d.host("echo secret >.env; echo later >z")
			var folder api.File
			viewer.Do("GET", d.filesRoute(""), nil).JSON(&folder)
			info, _ := os.Stat(d.Path("z"))
			if e := folder.Entries; len(e) != 5 || e[1].Target != "page.html" || e[4].Size != 6 || e[4].Mode != "644" || e[4].Modified.Unix() != info.ModTime().Unix() {
				d.t.Fatalf("listed %+v", folder)
			}
			d.says(d.do("stop"), 0)
			apiProblem(d.t, viewer.Do("GET", d.filesRoute(""), nil), 409, api.CodeWrongState)
		},
		"a folder past the limit": func(d draftCase) {
			d.create("")
			d.inside("mkdir /tmp/many; cd /tmp/many; seq 10001 | xargs touch")
			d.cp("@:/tmp/many", "many", 1, "over 10,000")
		},
	})
}
