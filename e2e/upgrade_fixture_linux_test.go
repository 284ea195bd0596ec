package e2e

import (
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

var saveFixture = flag.String("upgrade.save", "", "first save a state folder as the fixture of this `VERSION`, which needs root")

// fixtureTool is an MCP server with one tool.
const fixtureTool = `import json, sys
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "tiny", "version": "1"}},
    "tools/list": {"tools": [{"name": "greet", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "hello from the tool"}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        known = request["method"] in results
        answer = {"result": results[request["method"]]} if known else {"error": {"code": -32601, "message": "no such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
`

// fill makes what a fixture holds. A later release may add to it, but [fixed.use] must still pass on the earlier ones.
func (f fixed) fill() {
	f.WriteAll(map[string]string{
		"applied": "old\n", "changed": "old\n", "deleted": "old\n", "kept": "old\n", "folder/inner": "old\n",
		"draftbox.yaml": "env: [TRUSTED=yes]\n", "../tool.py": fixtureTool, "../image/greeting": "hello from the image\n",
		filepath.Join(f.Paths().Profiles(), "own.yaml"): "env: [PROFILE=own]\n",
	})
	// Nothing else goes by age unasked.
	f.must("retention", "--run-age", "73000d")
	f.must("trust")
	f.cli("secret", "set", "KEY", "--host", "api.test").Stdin(swapValue).Must()
	f.must("tool", "add", "tiny", "--", "python3", fixtureRoot+"/home/tool.py")
	f.Shell("tar -cf image.tar --owner=0 --group=0 --numeric-owner -C image greeting").In(f.Home).Must()
	f.must("image", "import", "../image.tar", "tiny")
	f.Write("../token", f.must("token", "create", "--role", "viewer", "--name", "reader"))
	f.must("allow", "cmd:git push")

	f.must("create", "--name", "work", "--secret", "KEY", "--add-host", "api.test:127.0.0.1", "--tool", "tiny")
	f.sh("echo new >applied")
	f.must("apply", "work")
	f.sh("echo snapped >changed; echo note >~/note")
	f.must("snap", "create", "work", "first")
	var run api.RunResult
	f.cli("exec", "work", "--json", "--", "sh", "-ec",
		"echo new | tee added changed; rm -r deleted folder; mkdir folder; echo new >folder/other; echo logged >&2").JSON(&run)
	f.Write("../run", run.ID)
	// Nobody watches, so it is recorded as missed.
	f.cli("exec", "work", "--", "curl", "-s", "http://unknown.test").Run()
	f.must("open", "work", "--print")
	f.must("shutdown")
}

// use checks each thing that [fixed.fill] made, by using it.
func (f fixed) use() {
	t := f.t
	wantText(t, f.must("audit", "verify"), "intact")
	wantText(t, f.must("audit", "work"), "draft.applied")
	wantText(t, f.must("ls"), "work", "stopped")
	wantResult(t, f.cli("logs", f.Read("../run")).Run(), 0, "new\n", "logged\n")
	wantEqual(t, "the changes", f.must("diff", "work", "--name-status"), "A\tadded\nM\tchanged\nD\tdeleted\nD\tfolder/inner\nA\tfolder/other\n")
	wantText(t, f.must("diff", "work", "changed"), "-old\n+new\n")
	wantText(t, f.must("approvals", "--missed"), "unknown.test")

	// The base is frozen, and the project's edit does not show.
	f.Write("kept", "later\n")
	const look = `echo $(find * -type f | sort) $(cat applied changed kept ~/note)`
	wantEqual(t, "the draft", f.sh(look), "added applied changed draftbox.yaml folder/other kept new new old note\n")
	port := egressHTTP(t, swapHandler)
	wantEqual(t, "the secret", f.sh(swapCurl+"http://api.test:"+port), swapEcho)
	wantEqual(t, "the tool", f.sh("draftbox-tool tiny greet"), "hello from the tool\n")
	wantEqual(t, "the mirror", f.Read(filepath.Join(f.Dir, strings.TrimPrefix(strings.TrimSpace(f.must("open", "work", "--print")), fixtureRoot), "added")), "new\n")

	f.must("undo", "work")
	wantEqual(t, "the project after an undo", f.Read("applied"), "old\n")
	f.must("apply", "work", "folder", "deleted")
	wantEqual(t, "the project after an apply", f.Shell("echo $(find * -type f | sort)").Must(), "applied changed draftbox.yaml folder/other kept\n")
	f.must("snap", "restore", "work", "first")
	wantEqual(t, "the snapshot", f.sh(look), "applied changed deleted draftbox.yaml folder/inner kept new snapped old note\n")

	wantEqual(t, "the trusted file", f.must("run", "--", "printenv", "TRUSTED"), "yes\n")
	wantEqual(t, "the profile", f.must("run", "--profile", "own", "--", "printenv", "PROFILE"), "own\n")
	// Without the grant it would ask, and be denied with 126.
	wantResult(t, f.cli("run", "--", "git", "push").Run(), 128, "", "not a git repository")
	f.must("create", "--name", "imaged", "--image", "tiny", "--no-project")
	f.must("cp", "imaged:/greeting", "../greeting")
	wantEqual(t, "the image", f.Read("../greeting"), "hello from the image\n")

	viewer := f.HTTP(strings.TrimSpace(f.Read("../token")))
	if got := viewer.Do("GET", "/v1/info", nil); got.Status != http.StatusOK || !strings.Contains(got.Body, `"viewer"`) {
		t.Errorf("the token: %s", got)
	}
	wantText(t, f.must("audit", "verify"), "intact")
}

// save copies the world into dir, less what tells of this computer and is made again at each start.
func (f fixed) save(dir string) {
	outputAtRoot(f.t, nil, "sh", "-ec", `mkdir "$1"; cp -a "$0/home" "$0/state" "$1"; cd "$1"
rm -r home/image home/image.tar home/.gitconfig state/manager.log state/guest/log state/guest/etc state/guest/draftbox-tool`, f.Dir, dir)
	if f.Who != harness.Root {
		outputAtRoot(f.t, nil, "chown", "-hR", "1000:1000", dir)
	}
	host, _ := os.Hostname()
	checkout, _ := filepath.Abs("..")
	for _, private := range []string{filepath.Dir(f.Dir), f.Bin, checkout, host, "dbxtest"} {
		if found := outputAtRoot(f.t, nil, "sh", "-c", `grep -rlwF -- "$0" "$1"; [ $? -le 1 ]`, private, dir); found != "" {
			f.t.Fatalf("the fixture would tell of %q in\n%s", private, found)
		}
	}
}

// A state folder of each release opens with today's programs.
func TestUpgradeFixtures(t *testing.T) {
	t.Parallel()
	if *saveFixture != "" {
		dir := t.TempDir()
		for _, who := range []harness.Who{harness.Root, harness.User} {
			f := newFixed(t, harness.New(t, who))
			f.fill()
			f.save(filepath.Join(dir, string(who)))
		}
		outputAtRoot(t, nil, "tar", "-czf", filepath.Join("e2e", fixturesDir, *saveFixture+".tar.gz"),
			"--sort=name", "--numeric-owner", "--xattrs", "--xattrs-include=user.*", "-C", dir, string(harness.Root), string(harness.User))
	}
	for _, archive := range fixtures(t) {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			harness.Each(t, func(t *testing.T, w *harness.World) { openFixture(t, w, archive).use() })
		})
	}
}
