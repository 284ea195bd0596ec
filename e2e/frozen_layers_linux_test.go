package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// frozenAlone gives a scenario a world of its own, so that it can count the layers.
func frozenAlone(t *testing.T, scenario func(d draftCase), options ...harness.Option) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		t.Parallel()
		scenario(draftCase{w, t, "d"})
	}, options...)
}

func (d draftCase) hasLayers(want int) {
	d.t.Helper()
	if got := d.layers(); len(got) != want {
		d.t.Fatalf("want %d layers, got %q", want, got)
	}
}

func TestFrozenLayersAreSharedAndCollected(t *testing.T) {
	frozenAlone(t, func(d draftCase) {
		d.host("mkdir a b; seq 200000 >a/large; touch a/edited b/gone b/kept")
		var creates []*harness.Process
		for i := range 10 {
			creates = append(creates, d.CLI("create", "--name", d.another(i).name).Start())
		}
		for _, create := range creates {
			d.says(create.Wait(), 0)
		}
		d.hasLayers(1)
		d.is(d.host("find "+d.State+" -name '*.work' -prune -o -name large -printf x"), "x")
		disk, err := d.Client().Disk(d.Context())
		if size := int64(len(d.Read("a/large"))); err != nil || disk.BaseBytes != size {
			d.t.Fatalf("the bases take %d bytes, want %d: %v", disk.BaseBytes, size, err)
		}

		// A new manager knows what was sent, and sends only the rest.
		first := d.layers()[0]
		d.MustDraftbox("shutdown")
		d.freeze("echo new >a/edited; rm b/gone")
		d.hasLayers(2)
		second := slices.DeleteFunc(d.layers(), func(folder string) bool { return folder == first })[0]
		d.is(d.host("cd "+second+"/files; find * ! -type d -printf '%p %y\n' | sort"), "a/edited f\nb/gone c\n")

		// Only a snapshot needs the second layer.
		for i := range 10 {
			d.says(d.another(i).do("rm"), 0)
		}
		d.MustDraftbox("snap", "create", d.name, "old")
		d.MustDraftbox("gc")
		d.hasLayers(2)
		d.another("brief").freeze("touch brief")
		d.says(d.another("brief").do("rm"), 0)
		d.MustDraftbox("gc", "--dry-run")
		d.hasLayers(3)
		d.MustDraftbox("gc")
		d.hasLayers(2)
		d.is(d.inside("cat a/edited; ls . b"), "new\n.:\na\nb\n\nb:\nkept\n")

		// A lost layer is named, and the next sandbox does not build on it.
		d.says(d.do("stop"), 0)
		d.Remove(first)
		d.says(d.do("start"), 1, "base is lost", "hint:")
		d.another("new").freeze(":")
		d.is(d.another("new").inside(frozenListing), d.host(frozenListing))
		d.MustDraftbox("rm", "-f", d.name, d.another("new").name)
		d.MustDraftbox("gc")
		d.hasLayers(0)
	})
}

func TestFrozenLayersAreSquashed(t *testing.T) {
	frozenAlone(t, func(d draftCase) {
		const freezes = 20
		d.freeze("echo first >f; mkdir d0; touch d0/f kept")
		listings := map[string]string{d.name: d.host(frozenListing)}
		d.MustDraftbox("snap", "create", d.name, "first")
		for i := 1; i <= freezes; i++ {
			next := d.another(i)
			next.freeze(fmt.Sprintf("echo %[1]d >f; mv d%[2]d d%[1]d", i, i-1))
			if i == 7 || i == 8 || i == freezes {
				listings[next.name] = d.host(frozenListing)
			} else {
				d.MustDraftbox("rm", "-f", next.name)
			}
		}
		intact := func() {
			d.t.Helper()
			d.MustDraftbox("gc")
			d.MustDraftbox("shutdown")
			for name, want := range listings {
				d.is(draftCase{d.World, d.t, name}.inside(frozenListing), want)
			}
		}
		intact()
		d.is(d.host("find "+d.layersDir()+" -name kept -printf '%i\n' | sort -u | wc -l"), "1\n")

		// From here on only a snapshot holds the first layer.
		d.says(d.do("sync", "-f"), 0)
		for _, i := range []int{7, 8} {
			d.MustDraftbox("rm", d.another(i).name)
			delete(listings, d.another(i).name)
		}
		d.MustDraftbox("gc")
		if left := len(d.layers()); left > freezes/2+3 {
			d.t.Fatalf("%d layers are left", left)
		}
		d.MustDraftbox("snap", "restore", "-f", d.name, "first")
		intact()
		last := d.another(freezes)
		last.inside("echo edited >f")
		last.changes("M\tf\n")
	})
}

func TestFrozenTransferFailsWhole(t *testing.T) {
	frozenAlone(t, func(d draftCase) {
		d.freeze("echo 1 >f")
		step, next := harness.Step{InGuest: true, Label: "layer.commit"}, d.another("next")
		d.host("seq 200000 >f")
		d.FillAt(step, func() { d.says(d.Draftbox("create", "--name", next.name), 1, "disk", "hint:") })
		d.KillAt(step, func() { d.says(d.Draftbox("create", "--name", next.name), 1, "hint:") })
		d.hasLayers(1)
		next.freeze(":")
		d.is(next.inside(frozenListing), d.host(frozenListing))
		d.is(d.inside("cat f"), "1\n")
		d.Eventually("the half-made layer is deleted", func() bool { return d.host("ls -A "+d.layersDir()+" | grep scratch || :") == "" })
	}, harness.WithFaults())
}

func TestFrozenProgress(t *testing.T) {
	frozenAlone(t, func(d draftCase) {
		d.freeze("touch f")
		owner := d.HTTP(d.Token("owner"))
		stranger := d.HTTP(d.Token("agent", "--project", d.Mkdir(d.Home+"/other")))
		transfers := func(c *harness.Caller) (list []api.Transfer) {
			c.Do(http.MethodGet, "/v1/transfers", nil).JSON(&list)
			return list
		}
		for _, args := range [][]string{{"create"}, {"sync", "-f", d.name}} {
			d.host("echo more >>f")
			// The guest waits at its step until the FIFO is read.
			seen := d.Mkdir(d.Paths().Guest()+"/faults") + "/seen"
			d.host("rm -f " + seen + "; mkfifo " + seen)
			p := d.CLI(args...).StartPTY()
			p.Expect("freezing the project: 1 of 1 file")
			if list := transfers(owner); len(list) != 1 || string(list[0].Project) != d.Project || list[0].TotalBytes != int64(len(d.Read("f"))) {
				d.t.Errorf("the owner sees %+v", list)
			}
			if list := transfers(stranger); len(list) > 0 {
				d.t.Errorf("another project's agent sees %+v", list)
			}
			fd, err := syscall.Open(seen, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
			if err != nil {
				d.t.Fatal(err)
			}
			p.Expect("\r\x1b[K")
			d.says(p.Wait(), 0)
			d.Remove(seen)
			_ = syscall.Close(fd)
			d.is(fmt.Sprint(transfers(owner)), "[]")
		}
	}, harness.WithFaults())
}
