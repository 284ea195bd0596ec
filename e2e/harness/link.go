//go:build linux

package harness

import (
	"net"
	"sync"
)

// A Link is a proxy on loopback that breaks as a network does.
type Link struct {
	listener net.Listener
	target   string

	mu    sync.Mutex
	flows map[*flow]bool
	down  bool
	// left is how many more bytes may go each way before a cut, or 0 for any number.
	left [2]int
	cuts int
}

// Direction is the way that bytes go over a [Link].
type Direction int

// The directions, as the client sees them.
const (
	Outward Direction = iota
	Inward
)

type flow struct {
	near, far net.Conn
	silent    bool
}

func (f *flow) close() { _, _ = f.near.Close(), f.far.Close() }

func newLink(target string) (*Link, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &Link{listener: listener, target: target, flows: map[*flow]bool{}}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			l.join(near)
		}
	}()
	return l, nil
}

func (l *Link) port() int { return l.listener.Addr().(*net.TCPAddr).Port }

func (l *Link) join(near net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.down {
		if far, err := net.Dial("tcp", l.target); err == nil {
			f := &flow{near: near, far: far}
			l.flows[f] = true
			go l.carry(f, Outward, far, near)
			go l.carry(f, Inward, near, far)
			return
		}
	}
	_ = near.Close()
}

func (l *Link) carry(f *flow, way Direction, to, from net.Conn) {
	data := make([]byte, 64<<10)
	for {
		n, err := from.Read(data)
		if !l.passes(f, way, n) {
			return
		}
		if _, failed := to.Write(data[:n]); err != nil || failed != nil {
			f.close()
			return
		}
	}
}

func (l *Link) passes(f *flow, way Direction, n int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f.silent || !l.flows[f] {
		return false
	}
	if l.left[way] > 0 {
		if l.left[way] -= n; l.left[way] <= 0 {
			l.cut()
			return false
		}
	}
	return true
}

func (l *Link) cut() {
	for f := range l.flows {
		f.close()
	}
	clear(l.flows)
	l.left = [2]int{}
	l.cuts++
}

func (l *Link) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
}

// CutAfter closes every connection once so many more bytes have gone one way. Those on their way are lost.
func (l *Link) CutAfter(way Direction, bytes int) { l.change(func() { l.left[way] = bytes }) }

// Cuts counts the cuts so far.
func (l *Link) Cuts() (n int) {
	l.change(func() { n = l.cuts })
	return n
}

// Down closes every connection, and each new one until [Link.Up].
func (l *Link) Down() { l.change(func() { l.down = true; l.cut() }) }

// Up takes connections again.
func (l *Link) Up() { l.change(func() { l.down = false }) }

// Silence has the open connections carry nothing more, not even their end, as after a change of network.
func (l *Link) Silence() {
	l.change(func() {
		for f := range l.flows {
			f.silent = true
		}
	})
}

func (l *Link) close() {
	_ = l.listener.Close()
	l.Down()
}
