//go:build linux

package pid1

import (
	"os"
	"strconv"
	"strings"
)

// RunOfProcess is runOf for the guest, which may lack the right to ask for another user's limits.
func RunOfProcess(pid int) int {
	limits, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/limits")
	_, line, _ := strings.Cut(string(limits), "\nMax file locks")
	soft, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	mark, _ := strconv.Atoi(soft)
	return max(mark-markBase, 0)
}
