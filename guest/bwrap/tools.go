//go:build linux

package bwrap

import (
	"net"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// nodePackage is the one place in which Node's `import` looks from every folder.
const nodePackage = "/node_modules/draftbox-tools"

// planTools places the generated modules, given the other steps.
func planTools(tools *wire.Tools, others []step) (steps []step) {
	if tools == nil {
		return nil
	}
	for name, content := range tools.Files {
		if filepath.IsLocal(name) {
			steps = append(steps, step{action: write, target: path.Join(wire.ToolsDir, name), content: content})
		}
	}
	// Or the link would be made in a folder of the user's.
	if !slices.ContainsFunc(others, func(s step) bool { return tree.Within(nodePackage, s.target) || tree.Within(s.target, nodePackage) }) {
		steps = append(steps, step{action: link, target: nodePackage, source: wire.ToolsDir + nodePackage})
	}
	return steps
}

// addTools adds the command and the socket.
func (b *builder) addTools() error {
	if b.Spec.Tools == nil {
		return nil
	}
	command, err := b.bindPath(b.ToolCommand, layer.ReadOnly, asIs)
	if err != nil {
		return err
	}
	defer command.Close()
	if err := b.attach(command, wire.ToolsDir+"/bin/"+wire.ToolCommand); err != nil {
		return err
	}
	dir, err := layer.Open(layer.FD(b.root), wire.ToolsDir[1:], unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer dir.Close()
	name := "/proc/self/fd/" + strconv.Itoa(layer.FD(dir)) + "/" + path.Base(wire.ToolsSocket)
	if b.tools, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: name}); err == nil {
		// By then that descriptor is another file's.
		b.tools.SetUnlinkOnClose(false)
	}
	return err
}
