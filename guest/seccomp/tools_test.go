//go:build linux

package seccomp

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

const goScript = `echo 'package main; func main() { println() }' > m.go; GOPROXY=off GOTOOLCHAIN=local go run m.go`

// workloads are scripts that must run at a level without a denial. None uses the network.
var workloads = []struct{ level, tool, script string }{
	{"minimal", "sh", `mkdir d; seq 1000 | sort -r | grep 7 > d/f; cp -a d e; mv e g; ln -s d l; mkfifo p; chmod -R u+x g
		ls -lR; timeout 60 cat d/f; du -s .; df .; id; date; touch g/f; stat l; install d/f h; sed -i s/7/8/ h; find . -name f; rm -r g`},
	{"minimal", "git", `git init -q; echo a > f; git add f; git -c user.name=a -c user.email=a@example.com commit -qm a
		git mv f g; git status; git grep a; git gc -q; git clone -q . copy; git log`},
	{"minimal", "python3", `python3 -c '
import asyncio, concurrent.futures as f, multiprocessing, shutil, subprocess, tempfile
list(f.ThreadPoolExecutor(2).map(subprocess.check_call, ["true"] * 4))
with multiprocessing.get_context("fork").Pool(2) as pool: pool.map(abs, [1, 2])
asyncio.run(asyncio.sleep(0)); tempfile.TemporaryFile(); open("a", "w"); shutil.copy2("a", "b")'`},
	{"default", "python3", `python3 -m venv --without-pip v; v/bin/python -c '
import socket, ssl, uuid
s = socket.create_server(("127.0.0.1", 0)); socket.create_connection(s.getsockname()); socket.if_nameindex(); uuid.uuid4()'`},
	{"default", "node", `node -e 'require("fs").promises.writeFile("f", "a"); require("child_process").execSync("true")
		require("os").networkInterfaces(); new (require("worker_threads").Worker)("1", {eval: true})
		const s = require("http").createServer((q, r) => r.end()).listen(0, "127.0.0.1",
			() => fetch("http://127.0.0.1:" + s.address().port).then(() => { s.close(); s.closeAllConnections() }))'`},
	{"default", "npm", `export npm_config_offline=true npm_config_update_notifier=false npm_config_audit=false
		echo '{"name": "a", "version": "1.0.0", "scripts": {"test": "node -e 1"}}' > package.json; npm install; npm test; npm pack`},
	{"minimal", "go", goScript},
	{"default", "go", goScript},
	{"default", "cargo", `cargo new -q --vcs none a; cd a; cargo run -q --offline; cargo test -q --offline`},
	{"default", "javac", `echo 'class A { public static void main(String[] a) throws Exception {
		new ProcessBuilder("true").start().waitFor(); java.nio.channels.Selector.open(); System.gc(); } }' > A.java; javac A.java; java A`},
	{"default", "mvn", `echo '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId>
		<version>1</version></project>' > pom.xml; mvn -q -o -Duser.home="$HOME" validate`},
	{"default", "gcc", `echo 'int main(void) { return 0; }' > a.c; gcc -O2 -pthread a.c; ./a.out`},
	{"default", "make", `printf 'all: a b\na b:\n\ttouch $@\n' > Makefile; make -j2`},
	{"default", "vim", `echo a > f; vim -u NONE -c s/a/b/ -c wq f; grep b f`},
	{"default", "tar", `mkdir d; echo a > d/f; tar czf t d; rm -r d; tar xpf t; cp -a d e; nice true`},
	{"default", "ps", `ps -o pid,stat,comm -p $$`},
	{"default", "sqlite3", `sqlite3 db 'pragma journal_mode=wal; create table t(a); insert into t values (1); vacuum'`},
	{"development", "strace", `strace -f -o trace sh -c 'ls | cat'`},
}

func TestOrdinaryWorkMeetsNoDenial(t *testing.T) {
	for _, w := range workloads {
		t.Run(w.level+"-"+w.tool, func(t *testing.T) {
			if _, err := exec.LookPath(w.tool); err != nil {
				t.Fatalf("%v: `make test` installs it", err)
			}
			inChild(t, func() { runOnTerminal(t, w.level, w.script) })
		})
	}
}

// runOnTerminal starts a script as PID 1 does: from the filtered thread, with setsid and TIOCSCTTY.
func runOnTerminal(t *testing.T, level, script string) {
	home, _ := os.UserHomeDir()
	goCache, _ := exec.Command("go", "env", "GOCACHE").Output()
	master, terminal, err := pty.Open()
	must(t, err)
	defer func() { _, _ = master.Close(), terminal.Close() }()
	var out strings.Builder
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = t.TempDir(), terminal, &out, &out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TERM=dumb", "GIT_PAGER=cat",
		"GOCACHE=" + strings.TrimSpace(string(goCache)), "RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), home+"/.rustup"),
		"GOFLAGS=" + os.Getenv("GOFLAGS"), // with other flags the cache would be of no use
	}
	filtered(t, compiled(t, level, ""), func() { err = cmd.Run() }, func(l Listener, c Call) error {
		switch {
		case c.Rename:
			return l.Continue(c)
		case c.Probe:
			t.Log("probe:", c.Name)
		default:
			t.Errorf("denied %s %#x", c.Name, c.Args)
		}
		return l.Deny(c)
	})
	if err != nil {
		t.Errorf("%v\n%s", err, &out)
	}
}
