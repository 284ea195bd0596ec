//go:build linux

package netns

import (
	"net/netip"
	"sync"
)

// synthetic holds the addresses that stand for names. It is set aside for benchmarks, and never routed.
var synthetic = netip.MustParsePrefix("198.18.0.0/16")

// maxNames is how many names a sandbox's addresses stand for. The oldest makes way.
const maxNames = 4096

// names hands out addresses in turn, so that one is not reused until long after it has lapsed.
type names struct {
	mu sync.Mutex
	// given counts the addresses handed out.
	given  int
	turns  map[string]int
	byAddr map[netip.Addr]string
}

// addressAt leaves out self, and those that end in 0 or 255, which some programs distrust.
func addressAt(turn int) netip.Addr {
	turn %= 254 * 254
	return netip.AddrFrom4([4]byte{198, 18, byte(1 + turn/254), byte(1 + turn%254)})
}

func (n *names) address(name string) netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	// An address that is about to lapse is not handed out again.
	if turn, known := n.turns[name]; known && n.given-turn <= maxNames/2 {
		return addressAt(turn)
	}
	if n.turns == nil {
		n.turns, n.byAddr = map[string]int{}, map[netip.Addr]string{}
	}
	if oldest := n.given - maxNames; oldest >= 0 {
		if lapsed := n.byAddr[addressAt(oldest)]; n.turns[lapsed] == oldest {
			delete(n.turns, lapsed)
		}
		delete(n.byAddr, addressAt(oldest))
	}
	addr := addressAt(n.given)
	n.turns[name], n.byAddr[addr] = n.given, name
	n.given++
	return addr
}

// name returns "" for an address that stands for none.
func (n *names) name(addr netip.Addr) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.byAddr[addr]
}
