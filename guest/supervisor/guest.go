//go:build linux

package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/bwrap"
	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/heap"
	"github.com/draftbox-dev/draftbox/guest/hostimage"
	"github.com/draftbox-dev/draftbox/guest/layerstore"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// idleExit is how long the guest stays with no manager and no sandbox running.
const idleExit = 3 * time.Second

type guest struct {
	dir     string
	account bwrap.Account
	host    *bwrap.Host
	pod     *pod
	layers  *layerstore.Store
	log     *slog.Logger
	exit    context.CancelFunc
	// done is closed by exit.
	done <-chan struct{}
	// spares holds each *spare by its id.
	spares   sync.Map
	trash    trash
	managers managers
	// sparesFound and sparesMissed count the starts that looked for one.
	sparesFound, sparesMissed atomic.Uint32
	// removedAt is when a sandbox was last removed.
	removedAt atomic.Int64
	// starts counts the instances that have come to run, and running those that still do.
	starts  atomic.Int64
	running atomic.Int32
	// starting bounds the sandboxes that are being built at once.
	starting  chan struct{}
	flushSoon chan struct{}
	// chores is the work that goes on after a reply, and before the guest exits.
	chores sync.WaitGroup

	toolCommand toolCommand
	questions   questions

	mu        sync.Mutex
	sandboxes map[string]*sandbox
	// users counts sessions and running sandboxes.
	users   int
	idle    *time.Timer
	closing bool
}

// Serve is the supervisor's process, as [Launch] starts it.
func Serve() error {
	// Modes are meant as written, and the guest's own folder keeps others out.
	unix.Umask(0)
	// The heap is so small that the default would collect every few runs.
	debug.SetGCPercent(300)
	// Each running sandbox has a thread, and Go would end the program at 10,000.
	debug.SetMaxThreads(100_000)
	unix.CloseOnExec(lockFD)
	unix.CloseOnExec(readyFD)
	ready := os.NewFile(readyFD, "ready")
	signalled, unheed := signal.NotifyContext(context.Background(), unix.SIGTERM, unix.SIGINT)
	defer unheed()
	ctx, exit := context.WithCancel(signalled)
	defer exit()

	g, listener, err := newGuest(exit)
	if err != nil {
		_, _ = fmt.Fprint(ready, err)
		return err
	}
	_, _ = fmt.Fprint(ready, "ready")
	_ = ready.Close()

	g.done = ctx.Done()
	go g.makeRounds(ctx)
	go heap.Trim(ctx)
	go g.keepFlushing(ctx)
	go g.accept(listener)
	<-ctx.Done()
	_ = listener.Close()
	if g.pod != nil && signalled.Err() != nil {
		g.evict()
	} else {
		g.stopAll(causeStopped)
	}
	g.chores.Wait()
	g.flush()
	g.emptyTrash()
	clearCgroups()
	return nil
}

// evict hangs up first, so that the manager asks the cluster, which alone knows why the pod ends and
// whether its drafts stay. It syncs before the chores are done, since there is only the grace period.
func (g *guest) evict() {
	g.managers.hangUp()
	g.stopAll(causeEvicted)
	g.flush()
}

func newGuest(exit context.CancelFunc) (*guest, net.Listener, error) {
	var s settings
	if err := json.NewDecoder(os.Stdin).Decode(&s); err != nil {
		return nil, nil, fmt.Errorf("read the launcher's settings: %w", err)
	}
	dir, err := unix.Getwd()
	if err != nil {
		return nil, nil, err
	}
	g := &guest{
		dir: dir, account: s.Account, pod: s.Pod, exit: exit, log: newLog(filepath.Join(dir, logFile)),
		host:     &bwrap.Host{User: s.User, Cgroups: s.Cgroups, RunsDieFirst: s.Pod != nil, BoundsTasks: s.Pod.boundsTasks()},
		starting: make(chan struct{}, 2*runtime.NumCPU()), sandboxes: map[string]*sandbox{}, flushSoon: make(chan struct{}, 1),
	}
	fault.Dir = g.path("faults")
	fault.Listen(g.managers.hangUp)
	g.host.IDMaps.Idle = []string{"/proc/self/exe", "version"}
	if g.host.Self, err = bwrap.CopySelf(); err != nil {
		return nil, nil, err
	}
	if err := errors.Join(os.MkdirAll(sandboxesDir, 0o700), os.MkdirAll(trashDir, 0o700), os.RemoveAll(wire.SocketName)); err != nil {
		return nil, nil, err
	}
	etc, err := g.etc()
	if err != nil {
		return nil, nil, err
	}
	g.warn("prune old copies of /etc", hostimage.PruneEtc(g.path(etcDir), etc))
	var halfMade []string
	if g.layers, halfMade, err = layerstore.Open(g.path(layersDir), s.User); err != nil {
		return nil, nil, err
	}
	trash, _ := os.ReadDir(trashDir)
	g.chores.Go(func() {
		for _, dir := range halfMade {
			g.warn("delete half a layer", os.RemoveAll(dir))
		}
		for _, entry := range trash {
			g.warn("empty the trash", os.RemoveAll(g.path(trashDir, entry.Name())))
		}
	})
	listener, err := net.Listen("unix", wire.SocketName)
	if err != nil {
		return nil, nil, err
	}
	g.idle = time.AfterFunc(idleExit, g.exitIfUnused)
	return g, listener, os.Chmod(wire.SocketName, 0o600)
}

func (g *guest) path(names ...string) string {
	return filepath.Join(append([]string{g.dir}, names...)...)
}

func (g *guest) etc() (string, error) { return hostimage.Etc("/etc", g.path(etcDir)) }

func (g *guest) warn(doing string, err error) {
	if err != nil {
		g.log.Warn("failed to "+doing, "error", err)
	}
}

// use keeps the guest from exiting until release is called. It fails once the
// guest is on its way out.
func (g *guest) use() (release func(), ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closing {
		return nil, false
	}
	g.users++
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.users--; g.users == 0 {
			g.idle.Reset(idleExit)
		}
	}, true
}

func (g *guest) exitIfUnused() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.users == 0 {
		g.closing = true
		g.exit()
	}
}

func (g *guest) accept(listener net.Listener) {
	handlers := g.logged(g.handlers())
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			g.warn("accept a manager", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go func() {
			defer conn.Close()
			release, ok := g.use()
			if !ok {
				return
			}
			defer release()
			if session, err := wire.Accept(conn, g.hello()); err == nil {
				g.managers.add(session)
				g.questions.resume()
				defer g.managers.remove(session)
				session.Serve(context.Background(), handlers)
			}
		}()
	}
}

func (g *guest) hello() wire.Hello {
	var info unix.Sysinfo_t
	var name unix.Utsname
	_, _ = unix.Sysinfo(&info), unix.Uname(&name)
	cgroups := g.host.Cgroups
	hello := wire.Hello{
		CPUs: runtime.NumCPU(), Memory: int64(info.Totalram) * int64(info.Unit), Kernel: unix.ByteSliceToString(name.Release[:]),
		Build: wire.Build, Arch: runtime.GOARCH, Cgroup: cgroups.Version, Unenforced: cgroups.Missing, UnenforcedHint: cgroups.Hint(),
		HostVars: append([]string{"SHELL"}, hostimage.Vars...), Gates: true, Users: true, Setups: true, Trusts: true, Sends: true, Packs: true, Secrets: true, Tools: true,
	}
	if g.pod != nil {
		g.pod.describe(&hello)
	}
	return hello
}

func (g *guest) handlers() wire.Handlers {
	h := wire.Handlers{}
	wire.HoldQuestions.Handle(h, g.questions.hold)
	wire.ListSandboxes.Handle(h, g.listSandboxes)
	wire.StartSandbox.Handle(h, g.startSandbox)
	wire.WaitSandbox.Handle(h, g.waitSandbox)
	wire.StopSandbox.Handle(h, g.stopSandbox)
	wire.QuietSandbox.Handle(h, g.quietSandbox)
	wire.RemoveSandbox.Handle(h, g.removeSandbox)
	wire.SampleSandbox.Handle(h, g.sampleSandbox)
	wire.GlanceSandbox.Handle(h, g.glanceSandbox)
	wire.DescribeImage.Handle(h, g.describeImage)
	wire.ListProcesses.Handle(h, g.listProcesses)
	wire.SignalProcess.Handle(h, g.signalProcess)
	wire.SetLimits.Handle(h, g.setLimits)
	wire.SetSecrets.Handle(h, g.setSecrets)
	wire.StartRun.Handle(h, g.startRun)
	wire.WaitRun.Handle(h, g.waitRun)
	wire.SignalRun.Handle(h, g.signalRun)
	wire.KillRun.Handle(h, g.killRun)
	wire.ResizeRun.Handle(h, g.resizeRun)
	wire.FeedRun.Handle(h, g.feedRun)
	wire.RunDenials.Handle(h, g.runDenials)
	wire.DropRuns.Handle(h, g.dropRuns)
	wire.CountSpares.Handle(h, g.countSpares)
	wire.AttachRun.HandleStream(h, g.attachRun)
	wire.ScanDraft.HandleStream(h, g.scanDraft)
	wire.HashFiles.Handle(h, g.hashFiles)
	wire.ReadFile.HandleStream(h, g.readFile)
	wire.DropWrites.Handle(h, g.dropWrites)
	g.handleFiles(h)
	g.handleSnapshots(h)
	g.handleLayers(h)
	g.handleMounts(h)
	g.handlePorts(h)
	// The end of the session is the reply: it says that the process is gone.
	wire.Shutdown.HandleStream(h, func(ctx context.Context, _ wire.Nothing, _ *wire.Stream) error {
		g.exit()
		<-ctx.Done()
		return nil
	})
	return h
}
