// Package limatemplates describes the VM: a Lima template for each type of VM,
// and the script that makes a booted one fit to hold sandboxes.
package limatemplates

import (
	"embed"
	"fmt"
)

// The types of VM, by Lima's names. Each has a template of that name.
const (
	VZ   = "vz"
	WSL2 = "wsl2"
	QEMU = "qemu"
)

// MinimumLima is the oldest Lima that understands the templates.
const MinimumLima = "2.3.0"

//go:embed *.yaml
var templates embed.FS

// Provision is a script for root, whose argument is the user's name. It is no
// part of the templates, since Lima takes a script that failed for done.
//
//go:embed provision.sh
var Provision string

// Render returns a template with a size, in whole MiB. WSL2 takes none.
func Render(vmType string, cpus int, memoryBytes, diskBytes int64) ([]byte, error) {
	text, err := templates.ReadFile(vmType + ".yaml")
	if err != nil || vmType == WSL2 {
		return text, err
	}
	return fmt.Appendf(text, "\ncpus: %d\nmemory: %dMiB\ndisk: %dMiB\n", cpus, memoryBytes>>20, diskBytes>>20), nil
}
