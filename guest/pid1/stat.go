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
