//go:build linux

package pid1

import (
	"bufio"
	"os"
	"strconv"
	"strings"
)

// Mappings is the files that processes have mapped shared and writable. An
// overlay may show another inode than its upper folder has, so either can match.
type Mappings struct {
	Names  map[string]bool
	Inodes map[uint64]bool
}

// Has reports whether a file may be among them.
func (m Mappings) Has(name string, inode uint64) bool {
	return m.Inodes[inode] || m.Names[strings.ReplaceAll(name, "\n", `\012`)]
}

// Mappings leaves out the processes that have made themselves non-dumpable.
func (c *Client) Mappings() (Mappings, error) {
	a, err := c.call(request{Mappings: &struct{}{}}, nil)
	if err != nil || a.Mappings == nil {
		return Mappings{}, err
	}
	return *a.Mappings, nil
}

// maxMappings keeps the answer within a frame.
const maxMappings = 16384

func mappings() *Mappings {
	m := &Mappings{Names: map[string]bool{}, Inodes: map[uint64]bool{}}
	for _, pid := range processes(AllRuns) {
		file, err := os.Open("/proc/" + strconv.Itoa(pid) + "/maps")
		if err != nil {
			continue
		}
		for lines := bufio.NewScanner(file); lines.Scan() && len(m.Names)+len(m.Inodes) < maxMappings; {
			// Addresses, rights, offset, device, inode and path.
			if f := strings.SplitN(lines.Text(), " ", 6); len(f) == 6 && len(f[1]) == 4 && f[1][1] == 'w' && f[1][3] == 's' {
				inode, _ := strconv.ParseUint(f[4], 10, 64)
				m.Inodes[inode], m.Names[f[5][strings.LastIndexByte(f[5], '/')+1:]] = true, true
			}
		}
		_ = file.Close()
	}
	return m
}
