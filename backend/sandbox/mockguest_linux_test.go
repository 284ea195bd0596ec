package sandbox

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// A reply is what the mock guest does in answer to a call.
type reply func(*wire.Stream) error

// replies are by the name of the call.
type replies map[string]reply

// mockGuest is a machine driver whose guest, on a pipe, says what a test tells it to.
type mockGuest struct {
	mu      sync.Mutex
	replies replies
	called  map[string]bool
}

func (g *mockGuest) Dial(context.Context) (io.ReadWriteCloser, error) {
	h := wire.Handlers{}
	for op := range plainReplies() {
		h[op] = func(_ context.Context, _ []byte, s *wire.Stream) error {
			g.mu.Lock()
			answer := g.replies[op]
			g.called[op] = true
			g.mu.Unlock()
			return answer(s)
		}
	}
	wire.WaitSandbox.Handle(h, func(ctx context.Context, id string) (wire.Nothing, error) {
		if id != "" {
			<-ctx.Done()
		}
		return wire.Nothing{}, ctx.Err()
	})
	wire.TakeSnapshot.Handle(h, func(_ context.Context, take wire.Take) (wire.Taken, error) {
		return wire.Taken{Snapshot: take.Snapshot}, nil
	})
	near, far := net.Pipe()
	go func() {
		if session, err := wire.Accept(far, wire.Hello{CPUs: 2, Memory: 4 << 30, Cgroup: 2}); err == nil {
			session.Serve(context.Background(), h)
		}
	}()
	return near, nil
}

// say replaces some of the plain replies.
func (g *mockGuest) say(these replies) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.replies, g.called = plainReplies(), map[string]bool{}
	maps.Copy(g.replies, these)
}

func (g *mockGuest) wasAsked(op string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.called[op]
}

// The calls that carry what a draft holds.
const (
	scanDraft    = string(wire.ScanDraft)
	scanSnapshot = string(wire.ScanSnapshot)
	hashFiles    = string(wire.HashFiles)
	readFile     = string(wire.ReadFile)
	readLayer    = string(wire.ReadLayer)
	statPath     = string(wire.StatPath)
	readPath     = string(wire.ReadPath)
)

// The base, the project and the draft each have their own version of the file f.
const baseText, hostText, draftText = "1\n2\n3\n", "H\n2\n3\n", "1\n2\nD\n"

var artifactInfo = wire.PathInfo{Kind: wire.PathFile, Mode: 0o644, Size: int64(len(draftText))}

func plainReplies() replies {
	r := replies{
		scanDraft: listOf(writtenFile("f")), scanSnapshot: listOf(), hashFiles: message([][]byte{nil}),
		readFile: content(draftText), readLayer: content(baseText),
		string(wire.DropRuns): message(nil),
		statPath:              message(artifactInfo), readPath: inOrder(message(artifactInfo), content(draftText)),
		string(wire.AttachRun): frame(wire.End, nil),
		string(wire.PutLayer): func(s *wire.Stream) error {
			for pieces := (wire.Pieces{Report: true}); ; {
				if pieces.Report || pieces.Last {
					if err := s.SendMessage(wire.LayerReply{}); err != nil || pieces.Last {
						return err
					}
				}
				pieces = wire.Pieces{}
				if f, err := s.Receive(); err != nil || f.Kind == wire.Message && wire.Unmarshal(f.Payload, &pieces) != nil {
					return err
				}
			}
		},
	}
	for _, op := range []string{
		string(wire.ListSandboxes), string(wire.StartSandbox), string(wire.StopSandbox), string(wire.RemoveSandbox), string(wire.LostLayers),
		string(wire.ListLayers), string(wire.DropLayers), string(wire.DropWrites), string(wire.PutWrites), string(wire.KeepSnapshots), string(wire.RestoreSnapshot),
		string(wire.StartRun), string(wire.WaitRun), string(wire.KillRun),
	} {
		r[op] = message(nil)
	}
	return r
}

func writtenFile(path string) tree.Entry {
	return tree.Entry{Path: path, Kind: tree.File, Perm: 0o644, Size: int64(len(draftText))}
}

func message(v any) reply { return func(s *wire.Stream) error { return s.SendMessage(v) } }

func frame(kind wire.Kind, payload []byte) reply {
	return func(s *wire.Stream) error { return s.Send(wire.Frame{Kind: kind, Payload: payload}) }
}

func listOf(entries ...tree.Entry) reply { return message(wire.Scan{Entries: entries}) }

func content(text string) reply { return inOrder(frame(wire.Data, []byte(text)), frame(wire.End, nil)) }

func inOrder(steps ...reply) reply {
	return func(s *wire.Stream) (err error) {
		for i := 0; i < len(steps) && err == nil; i++ {
			err = steps[i](s)
		}
		return err
	}
}

// endless repeats until the manager hangs up.
func endless(step reply) reply {
	return func(s *wire.Stream) (err error) {
		hungUp := make(chan struct{})
		go func() {
			_, _ = s.Receive()
			close(hungUp)
		}()
		for err == nil {
			select {
			case <-hungUp:
				return nil
			default:
				err = step(s)
			}
		}
		return err
	}
}

// mocked is a manager with one sandbox on a mock guest. Its project lies beside a canary.
type mocked struct {
	testing.TB
	*Service
	*mockGuest
	around string
}

var box1 = Ref{Name: "box"}

func newMocked(t testing.TB, base string) *mocked {
	t.Helper()
	m := &mocked{TB: t, mockGuest: &mockGuest{}}
	around, err := filepath.EvalSymlinks(t.TempDir())
	m.must(err)
	m.around = around
	t.Setenv("HOME", t.TempDir())
	m.sh(`mkdir -p outside p/.git/hooks p/d; echo canary | tee outside/canary p/.git/config p/.env >p/d/g; printf %q >p/f; ln -s ../outside p/out; ln -s .git p/git`, baseText)
	m.say(nil)
	state := t.TempDir()
	home := paths.Home{State: state, Config: state}
	database, err := store.Open(t.Context(), home.Database())
	m.must(err)
	t.Cleanup(func() { _ = database.Close() })
	tokens, err := auth.LoadTokens(t.Context(), database)
	m.must(err)
	fleet, err := machine.NewFleet("", machine.New(api.MachineLocal, m.mockGuest))
	m.must(err)
	m.Service, err = Open(t.Context(), Parts{Home: home, Store: database, Tokens: tokens, Machine: fleet, Log: slog.New(slog.DiscardHandler)})
	m.must(err)
	t.Cleanup(m.Close)
	_, err = m.Create(t.Context(), auth.Owner, api.CreateSandbox{Name: box1.Name, Project: api.Text(around + "/p"), Base: base})
	m.must(err)
	if base == api.BaseFrozen {
		_, err = m.CreateSnapshot(auth.Owner, box1, api.CreateSnapshot{Name: "start"})
		m.must(err)
		m.sh("printf %q >p/f", hostText)
	}
	return m
}

func (m *mocked) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *mocked) sh(format string, args ...any) {
	m.Helper()
	cmd := exec.Command("sh", "-ec", fmt.Sprintf(format, args...))
	cmd.Dir = m.around
	m.must(cmd.Run())
}

// files describes all that lies in and around the project.
func (m *mocked) files() map[string]string {
	all := map[string]string{}
	m.must(filepath.Walk(m.around, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Mode()&^(fs.ModePerm|fs.ModeDir|fs.ModeSymlink) != 0 {
			m.Errorf("%s has the mode %v", path, info.Mode())
			return nil
		}
		text, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			text = string(data)
		}
		all[strings.TrimPrefix(path, m.around+"/")] = fmt.Sprint(info.Mode(), " ", text)
		return nil
	}))
	return all
}

// uses are the things that read from a guest, in an order in which each has work to do.
var uses = []string{"diff", "patch", "comparison", "comparison's patch", "promote", "apply", "sync"}

func (m *mocked) use(name string) (err error) {
	ctx, view, states := m.Context(), View{Name: box1.Name}, Comparison{From: box1.Name + "@start", To: box1.Name}
	write := func(io.Writer) error { return nil }
	switch name {
	case "diff":
		_, err = m.Changes(ctx, auth.Owner, view, true)
	case "patch":
		write, err = m.Patch(ctx, auth.Owner, view)
	case "comparison":
		_, err = m.Compare(ctx, auth.Owner, states, true)
	case "comparison's patch":
		write, err = m.ComparePatch(ctx, auth.Owner, states)
	case "promote":
		_, err = m.Promote(ctx, auth.Owner, box1, api.Promotion{Artifacts: []api.Text{"built"}, To: api.Text(m.around + "/p"), Force: true})
	case "apply":
		_, err = m.Apply(ctx, auth.Owner, box1, api.Selection{})
	case "sync":
		_, err = m.Sync(ctx, auth.Owner, box1, api.Sync{})
	}
	if err != nil {
		return err
	}
	return write(io.Discard)
}

// peakHeap returns by how many MiB the heap grew during do, the mock's share included.
func peakHeap(do func()) int {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	read := func() int {
		metrics.Read(sample)
		return int(sample[0].Value.Uint64() >> 20)
	}
	runtime.GC()
	start, done, peak := read(), make(chan struct{}), make(chan int)
	go func() {
		for most := 0; ; {
			select {
			case <-time.After(time.Millisecond):
				most = max(most, read())
			case <-done:
				peak <- max(most, read())
				return
			}
		}
	}()
	do()
	close(done)
	return <-peak - start
}

func (m *mocked) refuses(err error, code api.Code, part string) {
	m.Helper()
	if !api.IsCode(err, code) || !strings.Contains(err.Error(), part) {
		m.Errorf("got %v, want %s with %q", err, code, part)
	}
}

func (m *mocked) until(what string, done func() bool) {
	m.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatalf("waited in vain until %s", what)
		}
	}
}
