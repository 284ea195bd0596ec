package wire

// CallTool passes on what a program sent to [ToolsSocket]. The last [Verdict]
// says only that nobody is being asked any more. The reply's line follows, as Data.
const CallTool Op[ToolRequest, Verdict] = "tool.call"

// Where a sandbox has its tools.
const (
	ToolsDir    = "/run/draftbox/tools"
	ToolsSocket = ToolsDir + "/socket"
	// ToolCommand is the name by which the guest's program acts as that command.
	ToolCommand = "draftbox-tool"
)

// MaxToolRequest is the length of the longest line. It leaves room in a guest's frame.
const MaxToolRequest = 1_000_000

// Tools gives a sandbox [ToolsDir].
type Tools struct {
	// Files holds the generated modules, by their paths in it.
	Files map[string][]byte
}

// ToolRequest is one line, which the guest has not read. Run is "" if it is not known.
type ToolRequest struct {
	RunRef
	Line []byte
}
