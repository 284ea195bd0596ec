package e2e

import (
	"cmp"
	"context"
	"io"
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/frozen"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/machine/local"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/e2e/harness"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// The link to a VM under emulation.
const (
	linkRoundTrip = time.Millisecond
	linkSpeed     = 4.5 * (1 << 20)
)

// slowLink reaches a real guest over such a link.
type slowLink struct {
	local.Driver
	carried *atomic.Int64
}

func (l slowLink) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	far, err := l.Driver.Dial(ctx)
	if err != nil {
		return nil, err
	}
	ours, near := net.Pipe()
	go l.carry(far, near)
	go l.carry(near, far)
	return ours, nil
}

func (l slowLink) carry(to io.WriteCloser, from io.Reader) {
	type packet struct {
		data []byte
		due  time.Time
	}
	queue := make(chan packet, 16)
	go func() {
		defer to.Close()
		for p := range queue {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data)
		}
	}()
	defer close(queue)
	for free := time.Now(); ; {
		data := make([]byte, 32<<10)
		n, err := from.Read(data)
		if err != nil {
			return
		}
		l.carried.Add(int64(n))
		if now := time.Now(); now.After(free) {
			free = now
		}
		free = free.Add(time.Duration(float64(n) / linkSpeed * float64(time.Second)))
		queue <- packet{data[:n], free.Add(linkRoundTrip / 2)}
	}
}

// BenchmarkSlowLink sends some of Go's own sources as a base, and reads a copy
// back as a patch: as for a far machine, and as for the local one.
func BenchmarkSlowLink(b *testing.B) {
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	w := harness.New(b, harness.User)
	ctx := b.Context()
	sources := filepath.Join(strings.TrimSpace(outputAtRoot(b, nil, "go", "env", "GOROOT")), "src")
	for _, name := range []string{"go", "net", "os", "text"} {
		w.Copy(filepath.Join(sources, name), w.Mkdir("src/"+name))
	}
	b.Log("files and bytes: ", w.Shell("chmod -R u+w .; find . -type f | wc -l; find . -type f -exec cat {} + | wc -c").Must())
	w.Host("draftbox-guest", "start", w.Paths().Guest()).Must()
	link, live := slowLink{local.Driver{Dir: w.Paths().Guest()}, new(atomic.Int64)}, draft.Live{Project: w.Project}
	plain, far := machine.New(api.MachineLocal, link), machine.New("far", link)
	defer func() {
		plain.Close()
		// The end of the session is its reply.
		_, _ = machine.Call(ctx, far, "", wire.Shutdown, wire.Nothing{})
		far.Close()
	}()

	// Each time with a library that knows of no layer.
	send := func(m *machine.Machine) (*frozen.Library, string) {
		st, err := store.Open(ctx, filepath.Join(b.TempDir(), "db"))
		must(err)
		b.Cleanup(func() { _ = st.Close() })
		library, err := frozen.Open(ctx, st, m, nil)
		must(err)
		base, _, err := library.Freeze(ctx, "", frozen.Project(live, nil))
		must(err)
		return library, base.Top
	}
	const id = "sb_link"
	library, top := send(far)
	stack, err := library.Stack(id, top)
	must(err)
	_, err = machine.Call(ctx, far, id, wire.StartSandbox, wire.Spec{ID: id, Name: "link", Project: w.Project, Base: wire.Stacks{Draft: []string{top}}, Seccomp: "default"})
	must(err)
	run := wire.RunRef{Sandbox: id, Run: "run_copy"}
	_, err = machine.Call(ctx, far, id, wire.StartRun, wire.RunSpec{RunRef: run, Argv: []string{"cp", "-r", "src", "copy"}})
	ending, waitErr := machine.Call(ctx, far, id, wire.WaitRun, run)
	if must(cmp.Or(err, waitErr)); ending.ExitCode != 0 {
		b.Fatalf("the copy ended with %+v", ending)
	}

	measure := func(name string, work func()) {
		b.Run(name, func(b *testing.B) {
			link.carried.Store(0)
			for b.Loop() {
				work()
			}
			b.ReportMetric(float64(link.carried.Load())/float64(b.N)/(1<<20), "MiB/op")
		})
	}
	for _, m := range []*machine.Machine{plain, far} {
		measure("send/"+m.Name, func() { send(m) })
		measure("diff/"+m.Name, func() {
			diff, err := live.Compare(ctx, draft.Draft{Writes: draft.Remote{Machine: m, Sandbox: id}, Base: new(draft.Base), Stack: stack, Far: m.Remote()})
			must(err)
			defer diff.Close()
			must(diff.WritePatch(ctx, io.Discard))
		})
	}
}
