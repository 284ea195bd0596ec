package paths

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func TestSocketIsAPipeOfTheOwnersAlone(t *testing.T) {
	home := Home{State: filepath.Join(t.TempDir(), strings.Repeat("d", 200), strings.Repeat("e", 100))}
	user, err := thisUser()
	if err != nil {
		t.Fatal(err)
	}
	if err := MakePrivate(home.State); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		listener, err := Listen(home.Socket())
		if err != nil {
			t.Fatal(err)
		}
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = io.Copy(conn, conn)
				_ = conn.Close()
			}
		}()
		conn, err := Dial(t.Context(), home.Socket())
		if err != nil {
			t.Fatal(err)
		}
		echo := make([]byte, 1)
		_, _ = io.WriteString(conn, "x")
		if _, err := conn.Read(echo); string(echo) != "x" {
			t.Errorf("the echo is %q: %v", echo, err)
		}
		rights, err := windows.GetSecurityInfo(windows.Handle(conn.(interface{ Fd() uintptr }).Fd()), windows.SE_KERNEL_OBJECT, windows.DACL_SECURITY_INFORMATION)
		if err != nil || strings.Count(rights.String(), "(") != 1 || !strings.HasSuffix(rights.String(), user+")") {
			t.Errorf("the pipe's rights are %v: %v", rights, err)
		}
		_, _ = conn.Close(), listener.Close()
		if _, err := Dial(t.Context(), home.Socket()); err == nil {
			t.Error("a closed socket answers")
		}
	}
}

func TestSocketLeadsToNoOtherFile(t *testing.T) {
	path := Home{State: t.TempDir()}.Socket()
	for _, name := range []string{"", path, pipePrefix + `\..\..\` + path} {
		if err := os.WriteFile(path, []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Dial(t.Context(), path); err == nil || !strings.Contains(err.Error(), "names no pipe") {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestPrivateFolderNamesOnlyItsOwnerAndTheSystem(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	user, _ := thisUser()
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	// The parent is closed since Wine adds its rights even to a protected list.
	setRights(t, filepath.Dir(dir), "D:P(A;OICI;FA;;;"+user+")")
	setRights(t, dir, "D:(A;OICI;FA;;;"+user+")(A;OICI;FA;;;WD)")
	if err := MakePrivate(dir); err != nil {
		t.Fatal(err)
	}
	rights, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		t.Fatal(err)
	}
	if text := rights.String(); strings.Count(text, "(") != 2 || !strings.Contains(text, ";SY)") || !strings.Contains(text, user+")") {
		t.Errorf("its rights are %s", text)
	}
}

func setRights(t *testing.T, dir, text string) {
	t.Helper()
	rights, err := windows.SecurityDescriptorFromString(text)
	if err != nil {
		t.Fatal(err)
	}
	handle, err := windows.CreateFile(windows.StringToUTF16Ptr(dir), windows.WRITE_DAC, 0, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err == nil {
		err = errors.Join(windows.SetKernelObjectSecurity(handle, windows.DACL_SECURITY_INFORMATION, rights), windows.CloseHandle(handle))
	}
	if err != nil {
		t.Fatal(err)
	}
}
