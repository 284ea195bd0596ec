//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var arch = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]

// log prints as logrus does. fields are names and values in turn.
func log(level, msg string, fields ...string) {
	entry := map[string]string{"level": level, "msg": msg, "time": time.Now().Format(time.RFC3339)}
	for pair := range slices.Chunk(fields, 2) {
		entry[pair[0]] = pair[1]
	}
	_ = json.NewEncoder(os.Stderr).Encode(entry)
}

func info(format string, args ...any) { log("info", fmt.Sprintf(format, args...)) }

func limactl(args []string) error {
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "--log-format=json" || arg == "--tty=false" })
	record("limactl " + strings.Join(args, " "))
	if on("root") {
		fmt.Fprintln(os.Stderr, "limactl: must not run as the root user")
		os.Exit(1)
	}
	if slices.Equal(args, []string{"--version"}) {
		fmt.Println("limactl version", cmp.Or(read(switchFile("version")), "2.3.0"))
		return nil
	}
	if len(args) < 2 || !filepath.IsAbs(os.Getenv("LIMA_HOME")) {
		return errors.New("the stand-in needs LIMA_HOME, a command and an instance")
	}
	v, force := vm(args[len(args)-1]), slices.Contains(args, "--force") || slices.Contains(args, "-f")
	switch command := args[0]; {
	case command == "create":
		return vm(strings.TrimPrefix(args[1], "--name=")).create(args[len(args)-1])
	case command == "list":
		return v.list()
	case command == "delete" && !exists(v.file("lima.yaml")):
		log("warning", fmt.Sprintf("Ignoring non-existent instance %#q", v))
		return nil
	case !exists(v.file("lima.yaml")):
		return fmt.Errorf("open %s: no such file or directory", v.file("lima.yaml"))
	case command == "start":
		return v.start()
	case command == "hostagent":
		return v.hostAgent()
	case command == "stop" && force:
		v.kill()
		return nil
	case command == "stop":
		return v.stop()
	case command == "delete" && force:
		v.kill()
		// Overlays leave folders that even their owner cannot enter.
		_ = exec.Command("chmod", "-R", "u+rwX", v.file("")).Run()
		defer info("Deleted %#q (%#q)", v, v.file(""))
		return os.RemoveAll(v.file(""))
	}
	return fmt.Errorf("unknown command %q for \"limactl\"", args[0])
}

// vm is an instance's name.
type vm string

func (v vm) file(name string) string { return filepath.Join(os.Getenv("LIMA_HOME"), string(v), name) }

func (v vm) create(template string) error {
	if longest := v.file("ssh.sock.1234567890123456"); len(longest) >= 108 {
		return fmt.Errorf("instance name %#q too long: %#q must be less than UNIX_PATH_MAX=108 characters, but is %d", v, longest, len(longest))
	}
	if os.Mkdir(v.file(""), 0o700) != nil {
		return fmt.Errorf("instance %#q already exists", v)
	}
	if on("half-made") {
		os.Exit(2)
	}
	if err := os.WriteFile(v.file("lima.yaml"), []byte(read(template)+"\n"), 0o644); err != nil {
		return err
	}
	if err := download(); err != nil {
		return err
	}
	defer info("Run `limactl start %s` to start the instance.", v)
	return os.Mkdir(v.file("disk"), 0o700)
}

// setting returns the number that a line of the instance's settings starts with.
func (v vm) setting(name string) (n int64) {
	if match := regexp.MustCompile(`(?m)^` + name + `: (\d+)`).FindStringSubmatch(read(v.file("lima.yaml"))); match != nil {
		n, _ = strconv.ParseInt(match[1], 10, 64)
	}
	return n
}

func (v vm) status() (status string, problems []string) {
	switch pid, err := v.agent(); {
	case v.setting("cpus") == 0 || on("bad-override"):
		return "", []string{"failed to unmarshal YAML (main file)"}
	case err != nil:
		return "Broken", []string{err.Error()}
	case pid == 0:
		return "Stopped", nil
	case !v.listening():
		return "Broken", []string{fmt.Sprintf("failed to connect to %#q: no such file or directory", v.file("ha.sock"))}
	}
	return "Running", nil
}

func (v vm) list() error {
	if !exists(v.file("")) {
		log("warning", fmt.Sprintf("No instance matching %s found.", v))
		return errors.New("unmatched instances")
	}
	status, problems := v.status()
	listed := map[string]any{"name": v, "hostname": "lima-" + v, "status": status, "dir": v.file("")}
	if problems != nil {
		// Lima prints the fields of each error, and not its text.
		listed["errors"] = []any{map[string]any{"Op": "open", "Err": 2}}
	}
	if status != "" {
		config := map[string]any{"plain": true}
		if on("mounts") {
			config = map[string]any{"plain": false, "mounts": []any{map[string]any{"location": os.Getenv("HOME"), "writable": false}}}
		}
		listed["vmType"], listed["arch"], listed["config"] = "qemu", arch, config
		listed["cpus"], listed["memory"], listed["disk"] = v.setting("cpus"), v.setting("memory")<<20, v.setting("disk")<<20
	}
	return json.NewEncoder(os.Stdout).Encode(listed)
}

func (v vm) start() error {
	switch status, problems := v.status(); {
	case problems != nil:
		return fmt.Errorf("errors inspecting instance: %v", problems)
	case status == "Running":
		info("The instance %#q is already running. Run `limactl shell %s` to open the shell.", v, v)
		return nil
	}
	info("Starting the instance %#q with internal VM driver `qemu`", v)
	if on("noise") {
		info("[hostagent] %s", read(switchFile("noise")))
	}
	v.kill()
	agent := exec.Command("/proc/self/exe", "hostagent", string(v))
	agent.Args[0], agent.SysProcAttr = "limactl", &syscall.SysProcAttr{Setpgid: true}
	if err := agent.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		_ = agent.Wait()
		close(ended)
	}()
	info("( 1/3) 🕐 SSH connection (essential)")
	for !exists(v.file("booted.tmp")) {
		if on("late-boot") && v.listening() {
			return errors.New("did not receive an event with the `running` status")
		}
		select {
		case <-ended:
			log("warning", "[hostagent] Driver stopped due to error: `exit status 1`")
			return fmt.Errorf("exiting, status={Running:false Degraded:false Exiting:true Errors:[]} (hint: see %#q)", v.file("ha.stderr.log"))
		case <-time.After(pollEvery):
		}
	}
	info("( 1/3) ✅ SSH connection")
	info("READY. Run `ssh -F %#q lima-%s` to open the shell.", v.file("ssh.config"), v)
	return nil
}

func (v vm) stop() error {
	if status, _ := v.status(); status != "Running" {
		return fmt.Errorf("expected status `Running`, got %#q (maybe use `limactl stop -f`?)", status)
	}
	if on("hang") {
		return errors.New("did not receive an event with the `exiting` status")
	}
	pid, _ := v.agent()
	info("Sending SIGINT to hostagent process %d", pid)
	end(pid, syscall.SIGINT)
	info("The instance %s has shut down", v)
	return nil
}
