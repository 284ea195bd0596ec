//go:build linux

package seccomp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// allowList is a profile that denies all but what starting a command needs, and then has rules.
func allowList(rules ...string) string {
	start := `{"names": ["` + strings.Join(strings.Fields(startCalls), `", "`) + `"], "action": "SCMP_ACT_ALLOW"}`
	return `{"defaultAction": "SCMP_ACT_ERRNO", "defaultErrnoRet": 1, "archMap": [],
		"syscalls": [` + strings.Join(append(rules, start), ",\n") + `]}`
}

func allow(name, more string) string {
	return fmt.Sprintf(`{"name": %q, "action": "SCMP_ACT_ALLOW", "comment": ""%s}`, name, more)
}

func TestDockerRules(t *testing.T) {
	in := interpret(t, amd64(), "custom", allowList(
		`{"names": ["uname", "no_such_call", " Sync ", "mount", "socket", "flock"], "action": "scmp_act_log", "args": null}`,
		`{"names": ["flock"], "action": "SCMP_ACT_KILL"}`,
		`{"names": ["socket"], "action": "SCMP_ACT_ERRNO", "args": [{"index": 0, "value": 2, "op": "SCMP_CMP_EQ"}]}`,
		`{"names": ["acct", "renameat"], "action": "SCMP_ACT_ERRNO", "errnoRet": 38}`,
		`{"names": ["swapon"], "action": "SCMP_ACT_ERRNO", "errnoRet": 1}`,
		allow("getuid", `, "includes": {"caps": ["CAP_SYS_ADMIN"]}`), allow("getgid", `, "excludes": {"caps": ["CAP_SYS_ADMIN"]}`),
		allow("geteuid", `, "includes": {"arches": ["arm64"]}`), allow("getegid", `, "includes": {"arches": ["x32", "amd64"]}`),
		allow("getpgid", `, "excludes": {"arches": ["amd64"]}`),
		allow("getsid", `, "includes": {"minKernel": "99.1"}`), allow("getppid", `, "includes": {"minKernel": "4.8"}`),
		allow("times", `, "excludes": {"minKernel": "4.8"}`), allow("pause", `, "excludes": {"minKernel": "99.1"}`),
		allow("kill", `, "args": [{"index": 0, "value": 1, "op": "SCMP_CMP_EQ"}, {"index": 1, "value": 2, "op": "SCMP_CMP_EQ"}]`),
		allow("umask", `, "args": [{"index": 0, "value": 1, "op": "SCMP_CMP_EQ"}, {"index": 0, "value": 2, "op": "SCMP_CMP_EQ"}]`),
		allow("renameat2", `, "args": [{"index": 4, "value": 0, "op": "SCMP_CMP_EQ"}]`),
	))
	for want, attempts := range map[int][]attempt{
		allowed: {
			try("uname"), try("sync"), try("socket", unix.AF_UNIX), try("getgid"), try("getegid"), try("getppid"),
			try("pause"), try("kill", 1, 2), try("umask", 1), try("umask", 2),
		},
		notified: {
			try("mount"), try("flock"), try("mkdir"), try("swapon"), try("socket", 2), try("socket", upper|2), try("getuid"),
			try("geteuid"), try("getpgid"), try("getsid"), try("times"), try("kill", 1, 1), try("umask", 3), try("renameat2"),
		},
		failed | int(unix.ENOSYS): {try("acct")},
		failed | int(unix.EPERM):  {try("rename"), try("renameat"), try("renameat2", 0, 0, 0, 0, 1)},
	} {
		for _, c := range attempts {
			if got := in.call(c.name, c.args...); got != want {
				t.Errorf("%v gives %#x, want %#x", c, got, want)
			}
		}
	}
}

func TestDockerOps(t *testing.T) {
	half := rapid.SampledFrom([]uint64{0, 1, 2, 0x7fffffff, 0x80000000, 0xffffffff})
	number := rapid.Custom(func(t *rapid.T) uint64 { return half.Draw(t, "high")<<32 | half.Draw(t, "low") })
	rapid.Check(t, func(r *rapid.T) {
		arg, value, two := number.Draw(r, "arg"), number.Draw(r, "value"), number.Draw(r, "valueTwo")
		for op, want := range map[string]bool{
			"EQ": arg == value, "NE": arg != value, "LT": arg < value, "LE": arg <= value,
			"GT": arg > value, "GE": arg >= value, "MASKED_EQ": arg&value == two&value,
		} {
			args := fmt.Sprintf(`, "args": [{"index": 1, "op": "SCMP_CMP_%s", "value": %d, "valueTwo": %d}]`, op, value, two)
			in := interpret(t, amd64(), "custom", allowList(allow("lseek", args)))
			if got := in.call("lseek", 0, arg) == allowed; got != want {
				r.Fatalf("%s is %v", op, got)
			}
		}
	})
}

// evenOffsets allows lseek to n even offsets, a rule for each.
func evenOffsets(n int) string {
	var rules []string
	for i := range n {
		rules = append(rules, allow("lseek", fmt.Sprintf(`, "args": [{"index": 1, "op": "SCMP_CMP_EQ", "value": %d}]`, 2*i)))
	}
	return allowList(rules...)
}

func TestLongJumps(t *testing.T) {
	in := interpret(t, amd64(), "custom", evenOffsets(600))
	for offset := range uint64(1200) {
		if got := in.call("lseek", 0, offset) == allowed; got != (offset%2 == 0) {
			t.Fatalf("offset %d allowed is %v", offset, got)
		}
	}
	if in.call("read") != allowed || in.call("execve") != allowed || in.call("mount") != notified {
		t.Error("calls on the far side of a long rule went astray")
	}
}

func TestDockerEncodings(t *testing.T) {
	text := allowList()
	want, err := Compile("custom", []byte(text), false)
	must(t, err)
	forms := []string{"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n"}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		form, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		forms = append(forms, form)
	}
	for i, form := range forms {
		if got, err := Compile("custom", []byte(form), false); !slices.Equal(got, want) {
			t.Errorf("form %d gives another program: %v", i, err)
		}
	}
}

func TestDockerRefusals(t *testing.T) {
	for want, text := range map[string]string{
		"it is empty":                " \n",
		"line 2 is not valid JSON":   "{\n,}",
		"text follows":               allowAll + "{}",
		"the limit is 1 MiB":         allowAll + strings.Repeat(" ", maxProfileSize),
		"exceeded max depth":         `{"comment": ` + strings.Repeat("[", 100_000),
		`unknown field "syscals"`:    `{"defaultAction": "SCMP_ACT_ALLOW", "syscals": []}`,
		"defaultAction:":             "{}",
		"cannot hold this string":    allowList(`{"names": "read"}`),
		"syscalls[0]: the rule":      allowList(`{"action": "SCMP_ACT_ALLOW"}`),
		`"DENY" is not an action`:    allowList(`{"name": "read", "action": "DENY"}`),
		"errnoRet is 5000":           allowList(`{"name": "acct", "action": "SCMP_ACT_ERRNO", "errnoRet": 5000}`),
		"index is 6":                 allowList(allow("acct", `, "args": [{"index": 6, "op": "SCMP_CMP_EQ"}]`)),
		`"==" is not an op`:          allowList(allow("acct", `, "args": [{"op": "=="}]`)),
		"is not a kernel version":    allowList(allow("acct", `, "includes": {"minKernel": "new"}`)),
		"can start without futex;":   allowList(`{"name": "futex", "action": "SCMP_ACT_TRAP"}`),
		"and the kernel takes 4096":  evenOffsets(2000),
		"over 4096 args conditions,": evenOffsets(5000),
	} {
		if _, err := Compile("custom", []byte(text), false); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
