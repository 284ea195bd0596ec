//go:build linux

package netns

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// The kernel's socket tables are asked through sock_diag, since /proc/net/tcp
// walks every connection of the whole machine.

// socketID is struct inet_diag_sockid.
type socketID struct {
	LocalPort, RemotePort [2]byte
	Local, Remote         [16]byte
	Interface             uint32
	Cookie                [2]uint32
}

// diagRequest is struct inet_diag_req_v2.
type diagRequest struct {
	Family, Protocol uint8
	_                [2]byte
	States           uint32
	ID               socketID
}

// diagReply is struct inet_diag_msg.
type diagReply struct {
	Family, State uint8
	_             [2]byte
	ID            socketID
	_             [4]uint32
	Inode         uint32
}

// sockets needs mu.
func (n *Net) sockets(request diagRequest, flags netlink.HeaderFlags) ([]diagReply, error) {
	if n.diag == nil {
		err := n.inside(func() (err error) {
			n.diag, err = netlink.Dial(unix.NETLINK_SOCK_DIAG, nil)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	request.Protocol = unix.IPPROTO_TCP
	data, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return nil, err
	}
	messages, err := n.diag.Execute(netlink.Message{Header: netlink.Header{Type: unix.SOCK_DIAG_BY_FAMILY, Flags: netlink.Request | flags}, Data: data})
	var replies []diagReply
	for _, m := range messages {
		var reply diagReply
		if _, err := binary.Decode(m.Data, binary.NativeEndian, &reply); err == nil {
			replies = append(replies, reply)
		}
	}
	return replies, err
}

// listeners leaves out the guest's own.
func (n *Net) listeners() (all []netip.AddrPort, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		replies, err := n.sockets(diagRequest{Family: family, States: 1 << unix.BPF_TCP_LISTEN}, netlink.Dump)
		if err != nil && family == unix.AF_INET {
			return nil, fmt.Errorf("list the sandbox's sockets (the kernel needs tcp_diag): %w", err)
		}
		for _, reply := range replies {
			addr, port := netip.AddrFrom16(reply.ID.Local).Unmap(), binary.BigEndian.Uint16(reply.ID.LocalPort[:])
			if family == unix.AF_INET {
				addr = netip.AddrFrom4([4]byte(reply.ID.Local[:4]))
			}
			if n.doors[port] == nil {
				all = append(all, netip.AddrPortFrom(addr, port))
			}
		}
	}
	return all, nil
}

// Socket returns the inode of the program's socket, or 0 once no program has it open.
func (c Call) Socket() (uint32, error) {
	const any32 = ^uint32(0)
	request := diagRequest{Family: unix.AF_INET6, States: any32, ID: socketID{Cookie: [2]uint32{any32, any32}}}
	if c.from.Addr().Unmap().Is4() {
		request.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(request.ID.LocalPort[:], c.from.Port())
	binary.BigEndian.PutUint16(request.ID.RemotePort[:], c.to.Port())
	copy(request.ID.Local[:], c.from.Addr().Unmap().AsSlice())
	copy(request.ID.Remote[:], c.to.Addr().Unmap().AsSlice())

	c.net.mu.Lock()
	replies, err := c.net.sockets(request, 0)
	c.net.mu.Unlock()
	if errors.Is(err, unix.ENOENT) {
		// A kernel without tcp_diag says the same, and then lists nothing either.
		_, err = c.net.listeners()
	}
	if err != nil || len(replies) == 0 {
		return 0, err
	}
	return replies[0].Inode, nil
}

// Abandoned reports whether the program has closed its socket. One that has only finished sending has not.
func (c Call) Abandoned() bool {
	established := false
	if raw, err := c.conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			info, err := unix.GetsockoptTCPInfo(int(fd), unix.SOL_TCP, unix.TCP_INFO)
			established = err != nil || info.State == unix.BPF_TCP_ESTABLISHED
		})
	}
	if established {
		return false
	}
	inode, err := c.Socket()
	return err == nil && inode == 0
}
