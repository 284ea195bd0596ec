package tool

import "golang.org/x/sys/unix"

func relatives() (all []relative) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range processes {
		all = append(all, relative{pid: int(p.Proc.P_pid), parent: int(p.Eproc.Ppid), group: int(p.Eproc.Pgid)})
	}
	return all
}
