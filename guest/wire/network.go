package wire

// The calls that a guest makes to its manager. With no manager, the answer is no.
// Each is answered with any number of [Verdict] that are Held, and then one that is not.
const (
	// Connect asks for a TCP connection. Once it is allowed and dialled, the stream is its bytes; see [Stream.Conn].
	Connect Op[Connection, Verdict] = "net.connect"
	// JudgeExec asks about a program that a process is about to run.
	JudgeExec Op[Exec, Verdict] = "command.exec"
	// JudgeRun asks about a run that was started [RunSpec.Held].
	JudgeRun Op[RunRef, Verdict] = "command.run"
)

// Listening tells the manager that a sandbox has begun to listen on a TCP port.
const Listening Op[PortRef, Nothing] = "net.listening"

// The calls about a running sandbox's ports.
const (
	// ListPorts returns the TCP ports on which its processes listen.
	ListPorts Op[string, []uint16] = "net.ports"
	// DialPort replies once it has connected to that port. The stream is then its bytes.
	DialPort Op[PortRef, Nothing] = "net.dial"
	// SetHostPorts replaces [Network.HostPorts]. The reply names those that a process inside has taken.
	SetHostPorts Op[HostPorts, []uint16] = "net.host_ports"
)

// Network says whether a sandbox's connections go to the manager.
type Network struct {
	Egress bool
	// HostPorts answer on the sandbox's localhost.
	HostPorts []uint16
}

// HostPorts is the request of [SetHostPorts].
type HostPorts struct {
	Sandbox string
	Ports   []uint16
}

// PortRef names a port on a sandbox's localhost.
type PortRef struct {
	Sandbox string
	Port    uint16
}

// Connection is one that a process wants. Run is "" if it is not known.
type Connection struct {
	RunRef
	// Host is the name that was looked up, as it was, or else an address. It is "" for one of [Network.HostPorts].
	Host string
	Port uint16
	// First is what the program has sent so far. It saves an allowed connection a round trip.
	First []byte
}

// Verdict is a manager's answer.
type Verdict struct {
	// Held says that a person is being asked. The run's timeout rests meanwhile.
	Held    bool
	Allowed bool
	// Vetted frees a command's descendants from [Gate.All].
	Vetted bool
	// Ticket comes back as [Exec.Ticket] from the command and its descendants. Each is greater than the last.
	Ticket uint64 `cbor:",omitempty"`
	// Message tells the program why not, where it can be told.
	Message string
}

// Gate says which programs the manager must judge before they run. Its zero value is none.
type Gate struct {
	// All is every one that no vetted process or run has started.
	All     bool
	Watches []Watch
}

// IsZero reports whether nothing is gated.
func (g Gate) IsZero() bool { return !g.All && len(g.Watches) == 0 }

// Watch matches a program by its name, if each of Words is among its arguments.
type Watch struct {
	// Program is the last part of a path, or "" for any.
	Program string
	Words   []string
}

// What [Exec.Argv] holds at most.
const (
	MaxExecBytes     = 256 << 10
	MaxExecArguments = 16 << 10
)

// Exec is a program that is about to run. Run is "" if it is not known.
type Exec struct {
	RunRef
	Path string
	Argv []string
	// Cut says that Argv was too long to send whole.
	Cut bool
	Dir string
	// Visible counts what `*` matches in Dir, if that is the draft's root.
	Visible int
	// Vetted says that only a watch has caught it.
	Vetted bool
	// Ticket is the last that the process or an ancestor was given, or 0.
	Ticket uint64 `cbor:",omitempty"`
}
