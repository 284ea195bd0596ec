package api

import "time"

// Network is what a sandbox can reach, and is connected to.
type Network struct {
	Mode        string       `json:"mode" enum:"none,listed,ask,public"`
	Allow       []string     `json:"allow" doc:"The rules that it was made with."`
	AddHosts    []string     `json:"add_hosts" doc:"HOST:ADDRESS."`
	Connections []Connection `json:"connections" doc:"The open ones, and then the last 200 that have ended, newest first."`
	Offers      []Offer      `json:"offers" doc:"Grants that the project seems to need, and that it lacks."`
}

// Connection is one that a sandbox made.
type Connection struct {
	ID            int64      `json:"id"`
	Run           string     `json:"run,omitempty"`
	Host          string     `json:"host"`
	Port          int        `json:"port"`
	Address       string     `json:"address,omitempty" doc:"What was dialled."`
	State         string     `json:"state" enum:"waiting,open,closed,refused,failed"`
	Why           string     `json:"why,omitempty" doc:"The rule that let it through, or what ended it."`
	SentBytes     int64      `json:"sent_bytes"`
	ReceivedBytes int64      `json:"received_bytes"`
	StartedAt     time.Time  `json:"started_at"`
	EndedAt       *time.Time `json:"ended_at,omitempty"`
}

// Offer is a grant that the user may want to make.
type Offer struct {
	Grant string `json:"grant"`
	Why   string `json:"why"`
}

// Port is one on which a sandbox listens, or that is forwarded.
type Port struct {
	Port      int    `json:"port"`
	Listening bool   `json:"listening"`
	HostPort  int    `json:"host_port,omitempty"`
	URL       string `json:"url,omitempty" doc:"On the host's loopback, once it is forwarded."`
	PageURL   string `json:"page_url,omitempty" doc:"The same under a name of the sandbox's own, so that a browser keeps its cookies apart."`
	Problem   string `json:"problem,omitempty" doc:"Why the host's port is not being served."`
}

// Forward asks for a sandbox's port on the host's loopback.
type Forward struct {
	Port     int `json:"port" minimum:"1" maximum:"65535"`
	HostPort int `json:"host_port,omitempty" minimum:"0" maximum:"65535" doc:"The one that it had, or else a free one, by default."`
}

// The types of the events about the network. Each has the address or the port as its Detail.
const (
	// EventConnected tells of a sandbox's first connection to a host and port since its start.
	EventConnected     = "net.connected"
	EventPortOpened    = "port.opened"
	EventPortForwarded = "port.forwarded"
	// EventPortClosed tells of the end of a forward.
	EventPortClosed = "port.closed"
)
