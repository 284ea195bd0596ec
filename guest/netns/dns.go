//go:build linux

package netns

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

const (
	// maxQuery is more than the longest question needs.
	maxQuery = 1232
	dnsTTL   = 60
	dnsIdle  = 10 * time.Second
)

// answer replies to a query without asking anyone, so a name alone tells the
// outside nothing. It returns nil for what deserves no reply.
func (n *names) answer(query []byte) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return nil
	}
	reply := dnsmessage.Message{Header: dnsmessage.Header{
		ID: header.ID, OpCode: header.OpCode, Response: true, Authoritative: true,
		RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
	}}
	switch q, err := parser.Question(); {
	case header.OpCode != 0:
		reply.RCode = dnsmessage.RCodeNotImplemented
	case err != nil || !errors.Is(parser.SkipQuestion(), dnsmessage.ErrSectionDone):
		reply.RCode = dnsmessage.RCodeFormatError
	default:
		reply.Questions = []dnsmessage.Question{q}
		reply.Answers, reply.RCode = n.records(q)
	}
	packed, err := reply.Pack()
	if err != nil {
		return nil
	}
	return packed
}

func (n *names) records(q dnsmessage.Question) ([]dnsmessage.Resource, dnsmessage.RCode) {
	name := strings.TrimSuffix(q.Name.String(), ".")
	beneath := func(zone string) bool { return strings.HasSuffix("."+strings.ToLower(name), "."+zone) }
	if name == "" || beneath("in-addr.arpa") || beneath("ip6.arpa") {
		return nil, dnsmessage.RCodeNameError
	}
	if q.Type != dnsmessage.TypeA || q.Class != dnsmessage.ClassINET {
		return nil, dnsmessage.RCodeSuccess
	}
	addr := loopback4
	if !beneath("localhost") {
		addr = n.address(name)
	}
	return []dnsmessage.Resource{{
		Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class, TTL: dnsTTL},
		Body:   &dnsmessage.AResource{A: addr.As4()},
	}}, dnsmessage.RCodeSuccess
}

// listenDNS answers where the sandbox's resolv.conf points. It must be called inside.
func (n *Net) listenDNS() error {
	socket, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(loopback4, dnsPort)))
	if err != nil {
		return err
	}
	n.doors[dnsPort] = append(n.doors[dnsPort], socket)
	go n.serveDatagrams(socket)
	return n.listen(loopback4, dnsPort, n.serveQueries)
}

func (n *Net) serveDatagrams(socket *net.UDPConn) {
	query := make([]byte, maxQuery)
	for flood := (pace{since: time.Now()}); ; flood.rest() {
		size, from, err := socket.ReadFromUDPAddrPort(query)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if reply := n.names.answer(query[:max(size, 0)]); reply != nil {
			_, _ = socket.WriteToUDPAddrPort(reply, from)
		}
	}
}

// pace holds a flood to some 6,000 queries a second, since no sandbox's CPU limit covers the guest.
type pace struct {
	count int
	since time.Time
}

func (p *pace) rest() {
	if p.count++; p.count%64 == 0 {
		time.Sleep(10*time.Millisecond - time.Since(p.since))
		p.since = time.Now()
	}
}

func (n *Net) serveQueries(conn *net.TCPConn) {
	defer conn.Close()
	for flood := (pace{since: time.Now()}); ; flood.rest() {
		_ = conn.SetDeadline(time.Now().Add(dnsIdle))
		var size uint16
		if binary.Read(conn, binary.BigEndian, &size) != nil || size > maxQuery {
			return
		}
		query := make([]byte, size)
		if _, err := io.ReadFull(conn, query); err != nil {
			return
		}
		reply := n.names.answer(query)
		if reply == nil {
			return
		}
		if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...)); err != nil {
			return
		}
	}
}
