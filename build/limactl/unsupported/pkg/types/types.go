// Package types has the fields that Lima sets. Nothing reads them.
package types

import "net"

type Record struct {
	Name string
	IP   net.IP
}

type Zone struct {
	Name      string
	Records   []Record
	DefaultIP net.IP
}

type ExposeRequest struct{ Local, Remote, Protocol string }

type UnexposeRequest struct{ Local, Protocol string }

type Configuration struct {
	Debug                                bool
	MTU                                  int
	Subnet, GatewayIP, GatewayMacAddress string
	DHCPStaticLeases, Forwards, NAT      map[string]string
	DNS                                  []Zone
	DNSSearchDomains, GatewayVirtualIPs  []string
}
