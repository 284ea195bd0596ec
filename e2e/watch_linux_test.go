package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestOverviewFollowsADraft(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	apiCreate(t, owner, "work", w.Project)
	var list []api.Glance
	if w.HTTP(w.Token("agent")).Do("GET", "/v1/overview", nil).JSON(&list); len(list) != 0 {
		t.Errorf("an agent sees %+v", list)
	}
	await := func(what string, changes, liveRuns int) {
		t.Helper()
		w.Eventually(what, func() bool {
			list = nil
			owner.Do("GET", "/v1/overview", nil).JSON(&list)
			return list[0].Summary != nil && list[0].Summary.Changes == changes && list[0].LiveRuns == liveRuns
		})
	}
	await("an empty draft", 0, 0)
	apiRun(t, owner, "work", "echo two > a.txt")
	await("a run's write", 1, 0)
	apiWant(t, owner.Do("PUT", "/v1/sandboxes/work/files/content?path=put.txt", "put"), 204)
	await("an upload", 2, 0)
	w.MustDraftbox("discard", "work", "put.txt")
	await("a discard", 1, 0)
	w.MustDraftbox("exec", "work", "-d", "--", "sh", "-c", "echo > live.txt; exec sleep 1000")
	await("a live run's write", 2, 1)
	w.Eventually("CPU and memory", func() bool {
		await("the same", 2, 1)
		return len(list[0].CPU) == 30 && list[0].CPU[0] == -1 && list[0].CPU[29] >= 0 && list[0].Memory > 0
	})
	w.MustDraftbox("stop", "work")
	if await("a stop", 2, 0); list[0].Memory != 0 {
		t.Errorf("stopped: %+v", list[0])
	}
}

func TestSamplesFollowASandbox(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	w.MustDraftbox("create", "--name", "work", "--mem", "64m")
	var got api.Samples
	next := func() api.Sample {
		since := time.Now()
		w.Eventually("a new sample", func() bool {
			got = api.Samples{}
			owner.Do("GET", "/v1/sandboxes/work/samples", nil).JSON(&got)
			return len(got.Samples) > 0 && got.Samples[len(got.Samples)-1].Time.After(since)
		})
		return got.Samples[len(got.Samples)-1]
	}
	if s := next(); len(got.Samples) != 1 || !s.Gap || s.CPU != nil || got.Limits.MemoryBytes != 64<<20 {
		t.Errorf("at first: %+v", got)
	}
	apiRun(t, owner, "work", `head -c 4M /dev/zero > /tmp/f; python3 -c "b'x' * (100 << 20)"`)
	if s := next(); s.OOMKills != 1 || s.DiskBytes < 4<<20 || !s.Gap && *s.CPU <= 0 {
		t.Errorf("after a hog: %+v", s)
	}
	w.MustDraftbox("stop", "work")
	for range 2 {
		if s := next(); s.CPU != nil || s.MemoryBytes != 0 || s.OOMKills != 0 || s.DiskBytes < 4<<20 {
			t.Errorf("stopped: %+v", s)
		}
	}
	w.MustDraftbox("exec", "work", "-d", "--", "sleep", "1000")
	if s := next(); !s.Gap || s.CPU != nil || s.Pids != 1 || s.OOMKills != 0 {
		t.Errorf("started again: %+v", s)
	}
}

func TestActivityPagesThroughRunsAndEvents(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	apiCreate(t, owner, "work", w.Project)
	apiCreate(t, owner, "other", w.Project)
	apiRun(t, owner, "other", "true")
	apiRun(t, owner, "work", "echo two > a.txt; for i in $(seq 10 34); do echo > new$i; done")
	w.MustDraftbox("apply", "work", "a.txt")
	apiWant(t, owner.Do("POST", "/v1/sandboxes/work/discard", nil), 200)
	w.MustDraftbox("exec", "work", "-d", "--", "sleep", "1000")

	const path = "/v1/sandboxes/work/activity"
	var got []string
	for before := ""; len(got) < 10; {
		var page []api.Activity
		if owner.Do("GET", path+"?limit=2"+before, nil).JSON(&page); len(page) == 0 {
			break
		}
		for _, a := range page {
			if before = "&before=" + url.QueryEscape(a.Time.Format(time.RFC3339Nano)); a.Run != nil {
				got = append(got, fmt.Sprint(a.Run.Command[0], " ", a.Run.State))
			} else {
				got = append(got, fmt.Sprint(a.Event.Type, " ", a.Event.Count, len(a.Event.Paths), a.Event.Paths[:min(len(a.Event.Paths), 1)]))
			}
		}
	}
	want := []string{"sleep running", "draft.discarded 25 20 [new10]", "snapshot.created 0 0 []", "draft.applied 1 1 [a.txt]", "sh ended", "sandbox.created 0 0 []"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for before, count := range map[string]int{"9999-01-01T00:00:00Z": len(want), "1000-01-01T00:00:00Z": 0} {
		var page []api.Activity
		if owner.Do("GET", path+"?before="+before, nil).JSON(&page); len(page) != count {
			t.Errorf("before %s: %+v", before, page)
		}
	}
	for _, query := range []string{"?limit=0", "?limit=501", "?before=yesterday"} {
		apiProblem(t, owner.Do("GET", path+query, nil), 422, api.CodeInvalidRequest)
	}
}

func TestBothSidesOfAChangeAreRead(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	w.WriteAll(map[string]string{".env": "secret", "same.txt": "same"})
	apiCreate(t, owner, "work", w.Project)
	apiRun(t, owner, "work", `printf '<svg>\0' > a.txt; rm sub/b.txt; touch empty; echo mine > .env; ln -s .env link`)
	w.MustDraftbox("stop", "work")
	viewer := w.HTTP(w.Token("viewer"))
	const path = "/v1/sandboxes/work/changes/content?path="
	for query, want := range map[string]string{
		"a.txt&side=before": "one\n", "a.txt&side=after": "<svg>\x00", "sub/b.txt&side=before": "two\n", "empty&side=after": "",
	} {
		r := viewer.Do("GET", path+query, nil)
		if h := r.Header; r.Status != 200 || r.Body != want || h.Get("Content-Type") != "application/octet-stream" ||
			h.Get("Content-Disposition") != "attachment" || !strings.HasPrefix(h.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("%s: %s, %v", query, r, h)
		}
	}
	for _, query := range []string{
		".env&side=before", ".env&side=after", "link&side=after", "same.txt&side=before", "sub&side=before",
		"sub/b.txt&side=after", "empty&side=before", "../project/.env&side=before",
	} {
		apiProblem(t, viewer.Do("GET", path+query, nil), 404, api.CodeNotFound)
	}
	apiProblem(t, viewer.Do("GET", path+"a.txt", nil), 422, api.CodeInvalidRequest)
	if sandbox := apiWant(t, owner.Do("GET", "/v1/sandboxes/work", nil), 200); sandbox["state"] != "stopped" {
		t.Errorf("reading started it: %v", sandbox)
	}
}
