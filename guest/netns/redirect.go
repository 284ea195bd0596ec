//go:build linux

package netns

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// The loopback is the first interface of every namespace.
const loopbackIndex = 1

// redirect turns every TCP connection that is not for the sandbox itself to doorPort.
func redirect() error {
	conn, err := nftables.New(nftables.AsLasting())
	if err != nil {
		return err
	}
	// Closing can wait in the kernel for longer than a whole start takes.
	defer func() { go func() { _ = conn.CloseLasting() }() }()

	const destination = 16 // in the IPv4 header
	table := conn.AddTable(&nftables.Table{Family: nftables.TableFamilyIPv4, Name: "draftbox"})
	chain := conn.AddChain(&nftables.Chain{
		Name: "egress", Table: table, Type: nftables.ChainTypeNAT, Hooknum: nftables.ChainHookOutput, Priority: nftables.ChainPriorityNATDest,
	})
	outward := []expr.Any{
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: destination, Len: 4},
		&expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: loopback4.AsSlice()[:1]},
		&expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: self.AsSlice()},
	}
	conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: slices.Concat(outward, []expr.Any{
		&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1},
		&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: []byte{unix.IPPROTO_TCP}},
		&expr.Immediate{Register: 1, Data: binary.BigEndian.AppendUint16(nil, doorPort)},
		&expr.Redir{RegisterProtoMin: 1},
	})})
	// The rest has nowhere to go in any case. Dropped here, its send fails and nobody waits for a reply.
	conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: append(outward, &expr.Verdict{Kind: expr.VerdictDrop})})
	return conn.Flush()
}

// route gives the loopback the address self, and makes it the way to everywhere.
func route() error {
	conn, err := netlink.Dial(unix.NETLINK_ROUTE, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	add := func(kind netlink.HeaderType, header any, attributes ...netlink.Attribute) error {
		data, err := netlink.MarshalAttributes(attributes)
		if err != nil {
			return err
		}
		head, err := binary.Append(nil, binary.NativeEndian, header)
		if err == nil {
			_, err = conn.Execute(netlink.Message{
				Header: netlink.Header{Type: kind, Flags: netlink.Request | netlink.Acknowledge | netlink.Create}, Data: append(head, data...),
			})
		}
		return err
	}
	err = add(unix.RTM_NEWADDR, unix.IfAddrmsg{Family: unix.AF_INET, Prefixlen: 32, Index: loopbackIndex},
		netlink.Attribute{Type: unix.IFA_LOCAL, Data: self.AsSlice()})
	if err != nil {
		return fmt.Errorf("add an address: %w", err)
	}
	err = add(unix.RTM_NEWROUTE,
		unix.RtMsg{Family: unix.AF_INET, Table: unix.RT_TABLE_MAIN, Protocol: unix.RTPROT_STATIC, Scope: unix.RT_SCOPE_LINK, Type: unix.RTN_UNICAST},
		netlink.Attribute{Type: unix.RTA_OIF, Data: binary.NativeEndian.AppendUint32(nil, loopbackIndex)},
		netlink.Attribute{Type: unix.RTA_PREFSRC, Data: self.AsSlice()})
	if err != nil {
		return fmt.Errorf("add a route: %w", err)
	}
	return nil
}
