//go:build linux

package seccomp

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	elastic "github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

const (
	allowed  = unix.SECCOMP_RET_ALLOW
	notified = unix.SECCOMP_RET_USER_NOTIF
	failed   = unix.SECCOMP_RET_ERRNO

	allowAll = `{"defaultAction": "SCMP_ACT_ALLOW"}`
	upper    = 1 << 32 // a bit that the kernel ignores in an int
)

var levels = []string{"minimal", "default", "development"}

// An interpreter runs a program for either architecture, whichever the machine has.
type interpreter struct {
	arch arch
	vm   *bpf.VM
}

func interpret(t testing.TB, a arch, level, docker string) interpreter {
	t.Helper()
	return interpretGated(t, a, level, docker, false)
}

func interpretGated(t testing.TB, a arch, level, docker string, gated bool) interpreter {
	t.Helper()
	program, err := compileLevel(a, level, gated)
	if level == "custom" {
		program, err = compileDocker(a, []byte(docker), gated)
	}
	must(t, err)
	var instructions []bpf.Instruction
	for in := range slices.Chunk(program, instructionSize) {
		raw := bpf.RawInstruction{Op: binary.LittleEndian.Uint16(in), Jt: in[2], Jf: in[3], K: binary.LittleEndian.Uint32(in[4:])}
		instructions = append(instructions, raw.Disassemble())
	}
	vm, err := bpf.NewVM(instructions)
	must(t, err)
	return interpreter{a, vm}
}

func (in interpreter) run(audit, number uint32, args ...uint64) int {
	data := make([]byte, 64) // the interpreter loads each word big-endian
	binary.BigEndian.PutUint32(data[numberWord:], number)
	binary.BigEndian.PutUint32(data[archWord:], audit)
	for i, arg := range args {
		binary.BigEndian.PutUint64(data[argsWord+8*i:], arg<<32|arg>>32)
	}
	action, _ := in.vm.Run(data) // an error gives 0, which no test expects
	return action
}

func (in interpreter) call(name string, args ...uint64) int {
	return in.run(in.arch.audit, uint32(slices.Index(in.arch.calls, name)), args...)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type attempt struct {
	name string
	args []uint64
}

func try(name string, args ...uint64) attempt { return attempt{name, args} }

// Paths are null and descriptors are closed, so that these would do nothing if a wall fell.
const closedFD = 0x7fffffff

var walled = []attempt{
	try("clone", unix.CLONE_NEWUSER|unix.CLONE_FS), try("clone", unix.CLONE_NEWNET|unix.CLONE_THREAD),
	try("unshare", unix.CLONE_NEWUSER|1), try("unshare", unix.CLONE_NEWTIME|1), try("setns", closedFD),
	try("mount"), try("umount2"), try("fsopen"), try("open_tree_attr"), try("pivot_root"), try("chroot"),
	try("bpf", 9999), try("io_uring_setup"), try("keyctl", 9999), try("add_key"), try("userfaultfd", 0xff00),
	try("finit_module", closedFD), try("open_by_handle_at", closedFD), try("openat2"),
	try("seccomp", unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER),
	try("ioctl", closedFD, unix.TIOCSTI), try("ioctl", closedFD, upper|unix.TIOCSTI), try("ioctl", closedFD, upper|unix.TIOCLINUX),
	try("chmod", 0, 0o4755), try("fchmod", closedFD, 0o2755), try("fchmodat", 0, 0, 0o4755), try("fchmodat2", 0, 0, 0o2755),
	try("creat", 0, 0o4755), try("open", 0, unix.O_CREAT, 0o4755), try("open", 0, unix.O_TMPFILE, 0o2755),
	try("openat", 0, 0, unix.O_CREAT, 0o2755), try("openat", 0, 0, unix.O_TMPFILE, 0o4755),
	try("mknod", 0, unix.S_IFCHR), try("mknod", 0, unix.S_IFREG|0o4755),
	try("mknodat", 0, 0, unix.S_IFBLK), try("mknodat", 0, 0, upper|unix.S_IFCHR), try("mknodat", 0, 0, 0o2755),
	try("prlimit64", closedFD, unix.RLIMIT_NOFILE, 8), try("prlimit64", closedFD, unix.RLIMIT_NOFILE, upper),
	try("prlimit64", 0, upper|unix.RLIMIT_LOCKS, 8), try("setrlimit", upper|unix.RLIMIT_LOCKS),
	try("socket", unix.AF_VSOCK, 99), try("socket", upper|unix.AF_PACKET, 99), try("socket", unix.AF_ALG, 99),
	try("socket", unix.AF_NETLINK, 99, unix.NETLINK_NETFILTER), try("socketpair", unix.AF_TIPC, 99),
}

var besideTheWalls = []attempt{
	try("clone", unix.CLONE_VM|unix.CLONE_THREAD), try("ioctl", closedFD, unix.TIOCSCTTY),
	try("chmod", 0, 0o1777), try("fchmodat", 0, 0, 0o755), try("openat", 0, 0, unix.O_CREAT, 0o644),
	try("openat", 0, 0, unix.O_DIRECTORY, 0o7777), try("open", 0, unix.O_RDONLY, 0o7777),
	try("mknodat", 0, 0, unix.S_IFIFO|0o644), try("mknodat", 0, 0, unix.S_IFSOCK),
	try("prlimit64", closedFD, unix.RLIMIT_LOCKS, 0, 8), try("prlimit64", upper, unix.RLIMIT_NOFILE, 8),
	try("setrlimit", unix.RLIMIT_CORE), try("socket", upper|unix.AF_UNIX, 99),
}

func TestWalls(t *testing.T) {
	for _, a := range []arch{amd64(), arm64()} {
		for _, level := range append(levels, "custom") {
			in := interpret(t, a, level, allowAll)
			for want, attempts := range map[int][]attempt{
				notified:                  append(walled, try("rename"), try("renameat"), try("renameat2")),
				allowed:                   besideTheWalls,
				failed | int(unix.ENOSYS): {try("clone3")},
			} {
				for _, c := range attempts {
					if got := in.call(c.name, c.args...); slices.Contains(a.calls, c.name) && got != want {
						t.Errorf("%s %s: %v gives %#x, want %#x", a.name, level, c, got, want)
					}
				}
			}
			for _, c := range [][2]uint32{
				{unix.AUDIT_ARCH_I386, 3}, {unix.AUDIT_ARCH_ARM, 63},
				{a.audit, x32Bit | 63}, {a.audit, 400}, {a.audit, uint32(len(a.calls))}, {a.audit, 0xffffffff},
			} {
				if got := in.run(c[0], c[1]); got != notified {
					t.Errorf("%s %s: call %#x gives %#x", a.name, level, c, got)
				}
			}
		}
	}
}

func TestLevelsAllowTheirTablesAndNoMore(t *testing.T) {
	for _, a := range []arch{amd64(), arm64()} {
		for i, table := range []string{minimalCalls, defaultCalls, developmentCalls} {
			in, listed := interpret(t, a, levels[i], ""), nameSet(table)
			for number, name := range a.calls {
				first := uint64(0)
				if strings.HasPrefix(name, "socket") {
					first = unix.AF_UNIX
				}
				if got := in.run(a.audit, uint32(number), first) == allowed; got != (listed[name] && !isRename(name)) {
					t.Errorf("%s %s: %s allowed is %v", a.name, levels[i], name, got)
				}
			}
			for _, family := range []uint64{unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
				if got := in.call("socket", family) == allowed; got != (i > 0) {
					t.Errorf("%s %s: family %d allowed is %v", a.name, levels[i], family, got)
				}
			}
		}
	}
}

func TestNames(t *testing.T) {
	for name := range nameSet(developmentCalls + closedCalls + startCalls) {
		if !slices.Contains(amd64().calls, name) {
			t.Errorf("%s is not a call", name)
		}
	}
	for reference, a := range map[*elastic.Info]arch{elastic.X86_64: amd64(), elastic.AARCH64: arm64()} {
		for number, name := range a.calls {
			if want, known := reference.SyscallNames[name]; known && want != number {
				t.Errorf("%s: %s is %d, want %d", a.name, name, number, want)
			}
		}
	}
}

func TestCompile(t *testing.T) {
	for _, level := range levels {
		first, err := Compile(level, nil, false)
		must(t, err)
		if count := len(first) / instructionSize; count > 160 {
			t.Errorf("%s has %d instructions, and every start pays for each", level, count)
		}
		t.Log(level, len(first)/instructionSize)
		clear(first)
		if second, _ := Compile(level, nil, false); slices.Equal(first, second) {
			t.Error("a caller can change the cached program")
		}
	}
	if _, err := Compile("loose", nil, false); !strings.Contains(fmt.Sprint(err), "use minimal") {
		t.Errorf("an unknown level: %v", err)
	}
	for _, program := range [][]byte{nil, make([]byte, 9), make([]byte, 1<<20)} {
		if _, err := Install(program); err == nil {
			t.Errorf("installed %d bytes that are no program", len(program))
		}
	}
}

func TestNewCall(t *testing.T) {
	const native = unix.AUDIT_ARCH_X86_64
	for _, c := range []struct {
		n    notification
		want Call
	}{
		{notification{arch: native, number: 165}, Call{Name: "mount"}},
		{notification{arch: native, number: 425}, Call{Name: "io_uring_setup", Probe: true}},
		{notification{arch: native, number: 999}, Call{Name: "syscall 999", Probe: true}},
		{notification{arch: native, number: -1}, Call{Name: "syscall -1", Probe: true}},
		{notification{arch: native, number: x32Bit | 82}, Call{Name: "x32 call 82"}},
		{notification{arch: unix.AUDIT_ARCH_I386, number: 82}, Call{Name: "i386 call 82"}},
		{notification{arch: native, number: 264, args: [6]uint64{4: unix.RENAME_WHITEOUT}}, Call{Name: "renameat", Rename: true}},
		{notification{arch: native, number: 316, args: [6]uint64{4: unix.RENAME_WHITEOUT}}, Call{Name: "renameat2"}},
	} {
		c.want.Args = c.n.args
		if got := newCall(amd64(), &c.n); got != c.want {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
	for name, want := range map[string]string{
		"rename": "-100 4294967196 -100 2 0", "renameat": "-100 2 3 4 0", "renameat2": "-100 2 3 4 1",
	} {
		if got := fmt.Sprint(Call{Name: name, Args: [6]uint64{upper - 100, 2, upper | 3, 4, upper | 1}}.RenameArgs()); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		_, err := compileLevel(native(), "default", false)
		must(b, err)
	}
}
