package lima

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func totalMemory() int64 {
	// MEMORYSTATUSEX
	var status struct {
		length, load uint32
		physical     uint64
		_            [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx").Call(uintptr(unsafe.Pointer(&status)))
	return int64(status.physical)
}

// private trusts any real folder, since what lies in a user's profile is closed to others.
func private(info os.FileInfo) bool { return info.IsDir() }
