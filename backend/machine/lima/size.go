package lima

import (
	"cmp"
	"context"
	"fmt"

	"github.com/draftbox-dev/draftbox/backend/api"
	limatemplates "github.com/draftbox-dev/draftbox/lima-templates"
)

const (
	mib, gib = int64(1) << 20, int64(1) << 30

	minMemory        = 512 * mib
	minDisk, maxDisk = 8 * gib, 4096 * gib
)

// defaultSize is half of the computer, within bounds. The disk's file takes only what is written to it.
func (h host) defaultSize() api.MachineSize {
	if h.vmType() == limatemplates.WSL2 {
		// What WSL gives unless .wslconfig says otherwise.
		return api.MachineSize{CPUs: h.cpus, MemoryBytes: h.memory / 2}
	}
	return api.MachineSize{
		CPUs:        min(max(h.cpus/2, 2), 8, h.cpus),
		MemoryBytes: min(max(h.memory/2/(256*mib)*(256*mib), gib), 8*gib),
		DiskBytes:   100 * gib,
	}
}

// overlay fills the fields of size that are 0.
func overlay(size, beneath api.MachineSize) api.MachineSize {
	return api.MachineSize{
		CPUs:        cmp.Or(size.CPUs, beneath.CPUs),
		MemoryBytes: cmp.Or(size.MemoryBytes, beneath.MemoryBytes),
		DiskBytes:   cmp.Or(size.DiskBytes, beneath.DiskBytes),
	}
}

func (d *Driver) size() api.MachineSize {
	r, _ := d.record.Get()
	return overlay(r.Size, d.host.defaultSize())
}

// Resize implements machine.Managed. The next start gives the size to Lima.
func (d *Driver) Resize(ctx context.Context, size api.MachineSize) error {
	if size == (api.MachineSize{}) {
		return nil
	}
	if err := d.CheckSize(size); err != nil {
		return err
	}
	if d.alive(ctx) {
		return api.Errorf(api.CodeWrongState, "the VM cannot be resized while it runs").Hintf("Run `draftbox machine stop lima` first.")
	}
	// Lima wants whole MiB, and rounding up never shrinks a disk.
	size.MemoryBytes, size.DiskBytes = size.MemoryBytes/mib*mib, (size.DiskBytes+mib-1)/mib*mib
	if err := d.layout().make(); err != nil {
		return explain("resized", err)
	}
	return explain("resized", d.record.Update(func(r *record) { r.Size = overlay(size, r.Size) }))
}

// CheckSize implements machine.Managed.
func (d *Driver) CheckSize(size api.MachineSize) error {
	leastDisk := minDisk
	if d.exists() {
		leastDisk = d.size().DiskBytes
	}
	return d.host.checkSize(size, leastDisk)
}

func (h host) checkSize(size api.MachineSize, leastDisk int64) error {
	inGiB := func(n int64) string { return fmt.Sprintf("%.4g GiB", float64(n)/float64(gib)) }
	switch {
	case h.vmType() == limatemplates.WSL2:
		return api.Errorf(api.CodeUnsupported, "WSL decides the size of this VM").Hintf(`Set processors and memory in %%USERPROFILE%%\.wslconfig.`)
	case size.CPUs < 0 || size.CPUs > h.cpus:
		return api.Errorf(api.CodeInvalidRequest, "the VM cannot have %d CPUs", size.CPUs).Hintf("Give from 1 to %d, which this computer has.", h.cpus)
	case size.MemoryBytes != 0 && (size.MemoryBytes < minMemory || h.memory > 0 && size.MemoryBytes > h.memory):
		return api.Errorf(api.CodeInvalidRequest, "the VM cannot have %s of memory", inGiB(size.MemoryBytes)).
			Hintf("Give from %s to %s, which this computer has.", inGiB(minMemory), inGiB(h.memory))
	case size.DiskBytes != 0 && (size.DiskBytes < leastDisk || size.DiskBytes > maxDisk):
		return api.Errorf(api.CodeInvalidRequest, "the VM's disk cannot be %s", inGiB(size.DiskBytes)).
			Hintf("Give from %s to %s. Once made, a disk can only grow.", inGiB(leastDisk), inGiB(maxDisk))
	}
	return nil
}
