//go:build linux

package pid1

import (
	"os"
	"strconv"
	"strings"
)

// The fields of /proc/PID/stat that are used, counted from the one after the name.
const (
	statState       = 0
	statParent      = 1
	statSession     = 3
	statTerminal    = 4
	statUser        = 11
	statSystem      = 12
	statChildUser   = 13
	statChildSystem = 14
	statThreads     = 17
	statResident    = 21
)

// stat has no fields for a process that is gone.
type stat struct {
	name   string
	fields []string
}

func readStat(pid int) stat {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	_, rest, _ := strings.Cut(string(data), "(")
	// The name may hold brackets of its own.
	end := strings.LastIndexByte(rest, ')')
	return stat{rest[:max(end, 0)], strings.Fields(rest[end+1:])}
}

func (s stat) number(field int) (n int) {
	if field < len(s.fields) {
		n, _ = strconv.Atoi(s.fields[field])
	}
	return n
}

// status is the text of /proc/PID/status.
type status string

func readStatus(pid int) status {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	return status(data)
}

func (s status) field(name string) string {
	_, rest, _ := strings.Cut(string(s), "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func (s status) number(name string) int {
	n, _ := strconv.Atoi(s.field(name))
	return n
}

func (s status) signals(name string) uint64 {
	set, _ := strconv.ParseUint(s.field(name), 16, 64)
	return set
}
