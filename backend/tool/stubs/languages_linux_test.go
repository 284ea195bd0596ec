package stubs_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// answer plays the manager. A call's "reply" argument is its reply, and any other call is told what it sent.
func answer(conn net.Conn) {
	defer conn.Close()
	line, _ := bufio.NewReader(conn).ReadBytes('\n')
	var request struct {
		V         int
		Tool      string
		Arguments object
	}
	if json.Unmarshal(line, &request) != nil || request.V != 1 {
		return
	}
	result := object{"content": []object{{"type": "text", "text": string(line)}}}
	if request.Tool != "unstructured" {
		result["structuredContent"] = json.RawMessage(line)
	}
	reply, ok := request.Arguments["reply"]
	switch {
	case !ok:
		reply = object{"result": result}
	case reply == "hang":
		_, _ = io.Copy(io.Discard, conn)
		return
	case reply == "hang up":
		return
	}
	_, _ = conn.Write(append(encode(reply), '\n'))
}

// installed makes a folder with both packages, the scripts of testdata, what they expect, and a socket.
func installed(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	var calls [][]string
	for _, server := range testServers() {
		for _, tool := range server.Tools {
			calls = append(calls, []string{server.Name, tool.Name})
		}
	}
	keys := slices.Concat(oddNames, hostileTexts())
	files := generate(t, testServers()...)
	files["expected.json"] = encode(object{"calls": calls, "keys": keys, "texts": hostileTexts()})
	files["expected.ts"] = []byte("export const texts = " + string(encode(hostileTexts())) + " as const;\n" +
		"export const keys = " + string(encode(keys)) + " as const;\n")
	for path, content := range files {
		path = filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}

	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go answer(conn)
		}
	}()
	return dir
}

func TestLanguages(t *testing.T) {
	t.Parallel()
	dir := installed(t)
	tsc, err := filepath.Abs("../../../frontend/node_modules/typescript/bin/tsc")
	if err != nil {
		t.Fatal(err)
	}
	for name, argv := range map[string][]string{
		"node":   {"node", "use.mjs"},
		"tsc":    {"node", tsc},
		"python": {"python3", "-W", "error", "use.py"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
			cmd.Dir = dir
			cmd.Env = append(os.Environ(), "DRAFTBOX_TOOLS_SOCKET="+filepath.Join(dir, "socket"), "PYTHONPATH=python", "PYTHONOPTIMIZE=")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
			if _, err := os.Stat(filepath.Join(dir, "canary")); err == nil {
				t.Error("a server's text ran as code")
			}
		})
	}
}
