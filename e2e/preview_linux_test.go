package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestPreviewTellsWhatCreateDoes(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithoutCgroups())
	w.Repo(map[string]string{".env": "secret"})
	uv := w.Write("../.local/bin/uv", "#!/bin/sh\n")
	owner := w.HTTP(w.Token("owner"))
	request := apiObject{"name": "work", "project": w.Project, "disk": "64m", "host_env": []string{"PATH=" + filepath.Dir(uv) + ":" + harness.SystemPath}}
	var preview api.Preview
	owner.Do("POST", "/v1/previews", request).JSON(&preview)
	if p := preview.Sandbox; p.ID != "" || !slices.Equal(p.Hidden, []api.Text{".env"}) || p.Limits.DiskBytes != 64<<20 || len(p.Warnings) != 2 ||
		!strings.Contains(fmt.Sprint(preview.Toolchains), filepath.Dir(uv)) {
		t.Errorf("previewed %+v", preview)
	}
	if list := owner.Do("GET", "/v1/sandboxes", nil); strings.TrimSpace(list.Body) != "[]" {
		t.Errorf("a preview made %s", list)
	}
	// The warning about the machine's limits must not count as repeated.
	var made api.Sandbox
	owner.Do("POST", "/v1/sandboxes", request).JSON(&made)
	made.ID, made.State, made.Version, made.CreatedAt = "", api.Creating, 0, preview.Sandbox.CreatedAt
	if !reflect.DeepEqual(made, preview.Sandbox) {
		t.Errorf("previewed %+v\nmade %+v", preview.Sandbox, made)
	}
	for _, request := range []apiObject{
		{"name": "work"}, {"name": "-"}, {"project": "/"}, {"profile": "none"}, {"memory": "64m"}, {"disk": "lots"}, {"mounts": []string{"/proc:/mnt/p"}},
	} {
		if told, done := owner.Do("POST", "/v1/previews", request), owner.Do("POST", "/v1/sandboxes", request); told.Status < 400 || told.Body != done.Body {
			t.Errorf("%v: previewed %s, and got %s", request, told, done)
		}
	}
}

func TestFoldersLeadToAProject(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	home := w.Getenv("HOME")
	get := func(path string) (folder api.Folder) {
		owner.Do("GET", "/v1/folders?path="+url.QueryEscape(path), nil).JSON(&folder)
		return folder
	}
	for _, path := range []string{"", "~", "~/", home} {
		if f := get(path); string(f.Path) != home || f.Refusal == nil || !slices.Contains(f.Folders, api.Subfolder{Name: "project", Path: api.Text(w.Project), Git: true}) {
			t.Errorf("%q: %+v", path, f)
		}
	}
	w.Mkdir("Zed \xff")
	w.Symlink("sub", "link")
	w.Symlink("nowhere", "dangling")
	f := get("~/project")
	var names []api.Text
	for _, sub := range f.Folders {
		names = append(names, sub.Name)
	}
	if f.Refusal != nil || string(f.Parent) != home || f.Truncated || !slices.Equal(names, []api.Text{"link", "sub", "Zed \xff"}) {
		t.Errorf("the project: %+v", f)
	}
	for i := range 1001 {
		w.Mkdir(fmt.Sprint("sub/", i))
	}
	if f := get("~/project/link"); string(f.Path) != w.Path("sub") || len(f.Folders) != 1000 || !f.Truncated {
		t.Errorf("%s has %d folders", f.Path, len(f.Folders))
	}
	if f := get("/"); f.Parent != "" || f.Refusal == nil {
		t.Errorf("the root: %+v", f)
	}
	apiProblem(t, owner.Do("GET", "/v1/folders?path=project", nil), 400, api.CodeInvalidRequest)
	for _, path := range []string{"~/none", "~/project/a.txt", "/%00"} {
		apiProblem(t, owner.Do("GET", "/v1/folders?path="+path, nil), 404, api.CodeNotFound)
	}
}

func TestProjectsAreThoseUsedLast(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	removed, gone, idle := w.Mkdir("../removed"), w.Mkdir("../gone"), w.Mkdir("../idle")
	for name, project := range map[string]string{"work": w.Project, "gone": gone, "idle": idle, "none": ""} {
		apiCreate(t, owner, name, project)
	}
	w.CLI("run", "--", "true").In(removed).Must()
	apiRun(t, owner, "work", "true")
	apiWant(t, owner.Do("POST", "/v1/doctor", nil), 200)
	w.Remove(gone)
	var got []string
	if owner.Do("GET", "/v1/projects", nil).JSON(&got); !slices.Equal(got, []string{w.Project, removed, idle}) {
		t.Errorf("got %q", got)
	}
}

func TestProfilesAreEditedAsText(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	source := func(name string) string { return "/v1/profiles/" + name + "/source" }
	put := func(path, text string) harness.Response { return owner.Do("PUT", path, apiObject{"yaml": text}) }
	if got := apiWant(t, owner.Do("GET", source("permissive"), nil), 200); got["built_in"] != true || got["yaml"] == "" {
		t.Errorf("a built-in: %v", got)
	}
	apiProblem(t, put(source("Strict"), ""), 409, api.CodeConflict)
	apiProblem(t, owner.Do("DELETE", source("strict"), nil), 409, api.CodeConflict)
	for _, name := range []string{"..%2Fout", ".hidden", "a%20b", "a%5Cb", strings.Repeat("n", 65)} {
		apiProblem(t, put(source(name), ""), 422, api.CodeInvalidProfile)
	}

	const text = "# Mine.\npids: 100\n"
	file := filepath.Join(w.Paths().Profiles(), "files.yaml")
	if saved := apiWant(t, put(source("files")+"?create=true", text), 200); saved["name"] != "files" || saved["source"] != file {
		t.Errorf("saved %v", saved)
	}
	apiProblem(t, put(source("FILES")+"?create=true", ""), 409, api.CodeNameTaken)
	apiProblem(t, put(source("files"), strings.Repeat("#", 300<<10)), 413, api.CodeTooLarge)
	apiProblem(t, put(source("files"), strings.Repeat("#", 9<<20)), 413, api.CodeTooLarge)
	apiWant(t, put(source("child"), "extends: Files"), 200)
	for bad, want := range map[string]string{"pids: 1000\nmemm: 1g": "files.yaml:2", "extends: child": "cycle"} {
		if problem := apiProblem(t, put(source("files"), bad), 422, api.CodeInvalidProfile); !strings.Contains(problem.Detail, want) {
			t.Errorf("%q: %+v", bad, problem)
		}
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || apiWant(t, owner.Do("GET", source("files"), nil), 200)["yaml"] != text {
		t.Errorf("after refusals it is %v, %v: %q", info, err, w.Read(file))
	}

	apiProblem(t, owner.Do("DELETE", source("files"), nil), 409, api.CodeConflict)
	apiWant(t, owner.Do("DELETE", source("child"), nil), 204)
	token := apiWant(t, owner.Do("POST", "/v1/tokens", apiObject{"role": "agent", "ceiling": "FILES"}), 201)
	apiProblem(t, owner.Do("DELETE", source("files"), nil), 409, api.CodeConflict)
	w.MustDraftbox("token", "rm", token["id"].(string))
	apiWant(t, owner.Do("DELETE", source("files"), nil), 204)
	apiProblem(t, owner.Do("GET", source("files"), nil), 404, api.CodeNotFound)

	// A broken one, kept elsewhere and saved on Windows, can be found and mended.
	kept := w.Write("../dotfiles/broken.yml", "\ufeffpids: many\r\n")
	w.Symlink(kept, filepath.Join(w.Paths().Profiles(), "broken.yml"))
	apiWant(t, owner.Do("GET", "/v1/profiles", nil), 200)
	var files []api.ProfileFile
	if owner.Do("GET", "/v1/profiles/files", nil).JSON(&files); len(files) != 1 || files[0].Name != "broken" || files[0].Error == nil {
		t.Errorf("listed %+v", files)
	}
	if got := apiWant(t, owner.Do("GET", source("broken"), nil), 200); got["yaml"] != "pids: many\n" {
		t.Errorf("the broken one: %q", got)
	}
	if apiWant(t, put(source("broken"), text), 200); w.Read(kept) != text {
		t.Errorf("the link's target holds %q", w.Read(kept))
	}
}
