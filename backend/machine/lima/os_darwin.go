package lima

import "golang.org/x/sys/unix"

func totalMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize")
	return int64(size)
}
