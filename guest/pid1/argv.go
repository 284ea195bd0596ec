//go:build linux

package pid1

import (
	"bytes"
	"encoding/binary"
	"iter"

	"golang.org/x/sys/unix"
)

const (
	// chunk divides every page size, so that no read crosses into an unmapped page.
	chunk = 4096
	// maxArgument and maxArguments are the kernel's own limits, or more.
	maxArgument  = 2 << 20
	maxArguments = 6 << 20
	pointerSize  = 8
)

// memory reads another process a chunk at a time. After a failure it reads nothing.
type memory struct {
	pid int
	err error
	// Pointers and strings lie apart, so each has a window.
	pointers, strings window
}

type window struct {
	start uintptr
	valid bool
	data  [chunk]byte
}

func (m *memory) open(pid int) {
	m.pid, m.err, m.pointers.valid, m.strings.valid = pid, nil, false, false
}

// from returns the bytes from address to the end of its chunk.
func (m *memory) from(w *window, address uintptr) []byte {
	start := address &^ (chunk - 1)
	if m.err == nil && (!w.valid || w.start != start) {
		_, m.err = unix.ProcessVMReadv(m.pid, []unix.Iovec{{Base: &w.data[0], Len: chunk}}, []unix.RemoteIovec{{Base: start, Len: chunk}}, 0)
		w.start, w.valid = start, true
	}
	if m.err != nil {
		return nil
	}
	return w.data[address-start:]
}

func (m *memory) text(address uintptr, limit int) string {
	var text []byte
	for m.err == nil {
		piece, _, whole := bytes.Cut(m.from(&m.strings, address+uintptr(len(text))), []byte{0})
		if text = append(text, piece...); len(text) > limit {
			m.err = unix.E2BIG
		} else if whole {
			break
		}
	}
	return string(text)
}

func (m *memory) pointer(address uintptr) uintptr {
	var word [pointerSize]byte
	for n := 0; n < len(word) && m.err == nil; {
		n += copy(word[n:], m.from(&m.pointers, address+uintptr(n)))
	}
	return uintptr(binary.LittleEndian.Uint64(word[:]))
}

// called returns argv[0], which may be absent.
func (m *memory) called(argv uintptr) string {
	if argv == 0 || m.pointer(argv) == 0 {
		return ""
	}
	return m.text(m.pointer(argv), maxArgument)
}

// arguments yields the strings of an argv.
func (m *memory) arguments(argv uintptr) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at, total := argv, 0; at != 0; at += pointerSize {
			address := m.pointer(at)
			if address == 0 {
				return
			}
			argument := m.text(address, maxArgument)
			if total += len(argument) + pointerSize; total > maxArguments {
				m.err = unix.E2BIG
			}
			if m.err != nil || !yield(argument) {
				return
			}
		}
	}
}
