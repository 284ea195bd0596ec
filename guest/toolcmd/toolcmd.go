// Package toolcmd is draftbox-tool, the command by which a shell in a sandbox
// calls tools. It is part of PID 1's program, so it does nothing in init.
package toolcmd

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

const usage = `usage: draftbox-tool [--json] list [SERVER]           the tools in reach; with --json, their schemas too
       draftbox-tool [--json] SERVER TOOL [JSON|-]    call one, with its arguments as an object or from stdin

A call prints its structured result, or else its text. With --json it prints MCP's whole result.`

// The exit codes. Draftbox's own are those of a run.
const (
	exitToolError = 1
	exitTimeout   = 124
	exitFailed    = 125
	exitDenied    = 126
)

// Main runs one command line, given without the program's name, and returns the exit code.
func Main(args []string) int {
	asJSON := slices.Contains(args, "--json")
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "--json" })
	var code int
	var err error
	switch {
	case len(args) > 0 && slices.Contains([]string{"help", "-h", "--help"}, args[0]):
		_, err = fmt.Println(usage)
	case (len(args) == 1 || len(args) == 2) && args[0] == "list":
		err = list(append(args, "")[1], asJSON)
	case (len(args) == 2 || len(args) == 3) && args[0] != "list":
		code, err = call(args[0], args[1], append(args, "{}")[2], asJSON)
	default:
		fmt.Fprintln(os.Stderr, usage)
		return exitFailed
	}
	if err == nil {
		return code
	}
	said, ok := errors.AsType[*wire.Error](err)
	if !ok {
		said = &wire.Error{Message: err.Error()}
	}
	fmt.Fprintln(os.Stderr, wire.ToolCommand+":", oneLine(said.Message))
	if said.Hint != "" {
		fmt.Fprintln(os.Stderr, "hint:", oneLine(said.Hint))
	}
	return cmp.Or(map[string]int{"denied_by_policy": exitDenied, "tool_timeout": exitTimeout}[said.Code], exitFailed)
}

func call(server, tool, text string, asJSON bool) (code int, err error) {
	arguments := []byte(text)
	if text == "-" {
		if arguments, err = io.ReadAll(io.LimitReader(os.Stdin, wire.MaxToolRequest+1)); err != nil {
			return 0, err
		}
	}
	if len(arguments) > wire.MaxToolRequest {
		return 0, wire.Errorf("too_large", "the arguments are over %d bytes", wire.MaxToolRequest).Hintf("Send less in one call.")
	}
	arguments = bytes.TrimPrefix(arguments, []byte("\ufeff"))
	if err := json.Unmarshal(arguments, new(map[string]json.RawMessage)); err != nil {
		return 0, wire.Errorf("invalid_request", "the arguments are not a JSON object: %v", err).Hintf(`Write them as in '{"message": "hi"}'.`)
	}
	result, err := send(map[string]any{"v": 1, "server": server, "tool": tool, "arguments": json.RawMessage(arguments)})
	if err != nil {
		return 0, err
	}
	return printResult(result, asJSON)
}

// send makes one request, and returns its result.
func send(request map[string]any) (json.RawMessage, error) {
	conn, err := net.Dial("unix", wire.ToolsSocket)
	if err != nil {
		return nil, wire.Errorf("unavailable", "no tool can be reached: %v", err).Hintf("Run this in a sandbox whose profile names tools.")
	}
	defer conn.Close()
	encoder := json.NewEncoder(conn)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(request); err != nil {
		return nil, err
	}
	var reply struct {
		Result json.RawMessage
		Error  *wire.Error
	}
	if err := json.NewDecoder(bufio.NewReader(conn)).Decode(&reply); err != nil {
		return nil, fmt.Errorf("read the reply: %w", err)
	}
	if reply.Error != nil {
		return nil, reply.Error
	}
	return reply.Result, nil
}

// oneLine keeps a server's words from driving the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r >= 0x7f && r <= 0x9f }), " ")
}
