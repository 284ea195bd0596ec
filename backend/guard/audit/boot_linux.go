package audit

import (
	"os"
	"strings"
)

// bootID changes each time that the computer starts. It is "" where that cannot be told.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
