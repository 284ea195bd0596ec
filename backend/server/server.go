// Package server is the manager's listener and its REST face. It translates,
// and leaves every decision to package sandbox.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/backend/tracing"
)

const (
	defaultPort = sandbox.DefaultPort
	portSetting = "port"
)

// Options say how a server listens.
type Options struct {
	// Port is the TCP port. With 0 it is the last one used, 7717, or a free one.
	Port int
	// IdleExit ends the server after that long with nothing to do. With 0 it stays.
	IdleExit time.Duration
	// Foreground says that somebody chose its flags, so that it steps aside only by force.
	Foreground bool
	// Tracer is nil where traces are off.
	Tracer *tracing.Tracer
}

// Server serves one manager's API.
type Server struct {
	service *sandbox.Service
	log     *slog.Logger
	options Options
	// refusalLines bounds what refusals add to the log.
	refusalLines *rate.Limiter

	socket, tcp net.Listener
	port        string
	replies     replies
	handler     func() http.Handler
	// ctx ends when the server begins to stop, and every request with it.
	ctx  context.Context
	stop context.CancelFunc

	active     atomic.Int64
	lastActive atomic.Int64

	// work is held for reading by all that the manager's exit would cut short. Nobody waits to write.
	work    sync.RWMutex
	leaving atomic.Bool
}

// New begins to build the routes, which takes about as long as opening the service does.
func New(options Options) *Server {
	s := &Server{options: options, refusalLines: rate.NewLimiter(refusalLinesPerSecond, refusalLinesAtOnce)}
	s.handler = sync.OnceValue(s.routes)
	go s.handler()
	return s
}

// Listen opens the owner's socket and the loopback port.
func (s *Server) Listen(ctx context.Context, service *sandbox.Service) error {
	s.service, s.log, s.replies.store = service, service.Log, service.Store
	var err error
	if s.tcp, err = listenTCP(ctx, service, s.options.Port); err != nil {
		return err
	}
	_, s.port, _ = net.SplitHostPort(s.tcp.Addr().String())
	service.ListensOn(s.tcp.Addr().(*net.TCPAddr).Port)
	if s.socket, err = paths.Listen(service.Home.Socket()); err != nil {
		_ = s.tcp.Close()
		return err
	}
	s.ctx, s.stop = context.WithCancel(ctx)
	return nil
}

// listenTCP keeps to one port, since agents are configured with it.
func listenTCP(ctx context.Context, service *sandbox.Service, asked int) (net.Listener, error) {
	s := service.Store
	last, _ := s.GetSetting(ctx, portSetting)
	// An earlier release made no claim on its port.
	if port, err := strconv.ParseUint(last, 10, 16); err == nil {
		if err := service.ClaimPort(ctx, uint16(port)); err != nil {
			return nil, err
		}
	}
	// A free port may be one that a forward has had.
	ports := []string{last, strconv.Itoa(defaultPort), "0", "0", "0"}
	if asked != 0 {
		ports = []string{strconv.Itoa(asked)}
	} else if last == "" {
		ports = ports[1:]
	}
	var err error
	for _, port := range ports {
		var listener net.Listener
		if listener, err = net.Listen("tcp4", "127.0.0.1:"+port); err != nil {
			continue
		}
		if err = service.ClaimPort(ctx, uint16(listener.Addr().(*net.TCPAddr).Port)); err != nil {
			_ = listener.Close()
			continue
		}
		if _, port, _ = net.SplitHostPort(listener.Addr().String()); port != last {
			err = s.PutSetting(ctx, db.PutSettingParams{Name: portSetting, Value: port})
		}
		return listener, err
	}
	return nil, api.Errorf(api.CodeUnavailable, "cannot listen: %v", err).Hintf("Choose another --port, or leave it out.")
}

// Endpoint is the base URL.
func (s *Server) Endpoint() string { return "http://127.0.0.1:" + s.port }

type socketKey struct{}

// Serve returns when the context of [Server.Listen] ends, at a shutdown, or when idle.
func (s *Server) Serve() error {
	handler := s.handler()
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			growStack(0)
			s.active.Add(1)
			defer s.active.Add(-1)
			defer func() { s.lastActive.Store(time.Now().UnixNano()) }()
			handler.ServeHTTP(w, r)
		}),
		BaseContext: func(listener net.Listener) context.Context {
			return context.WithValue(s.ctx, socketKey{}, listener == s.socket)
		},
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 1 << 20,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	failures := make(chan error, 2)
	for _, listener := range []net.Listener{s.socket, s.tcp} {
		go func() { failures <- server.Serve(listener) }()
	}
	var err error
	select {
	case err = <-failures:
		err = fmt.Errorf("serve: %w", err)
	case <-s.idle():
	case <-s.ctx.Done():
	}
	s.stop()
	_ = os.Remove(s.service.Home.Socket())
	// An apply that is past its point of no return is waited for.
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	if errors.Is(server.Shutdown(ctx), context.DeadlineExceeded) {
		_ = server.Close()
	}
	return err
}

// idle is closed after a quiet spell in which nothing needed the manager.
func (s *Server) idle() <-chan struct{} {
	idle, spell := make(chan struct{}), s.options.IdleExit
	if spell == 0 {
		return idle
	}
	s.lastActive.Store(time.Now().UnixNano())
	go func() {
		var needed time.Time
		for tick := time.Tick(spell / 10); s.ctx.Err() == nil; <-tick {
			quiet := func() bool { return s.active.Load() == 0 && time.Since(time.Unix(0, s.lastActive.Load())) > spell }
			if quiet() {
				s.service.StopUnused(s.ctx)
			}
			if s.service.Busy() {
				needed = time.Now()
			} else if quiet() && time.Since(needed) > spell {
				close(idle)
				return
			}
		}
	}()
	return idle
}

// growStack grows the caller's stack in one step, while it is shallow. Doubling
// it again and again from deep in SQLite would cost more than the query.
//
//go:noinline
func growStack(i int) byte {
	var room [40 << 10]byte
	return room[i]
}
