//go:build linux

package harness

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
)

type account struct {
	name     string
	uid, gid int
}

func caller() account {
	a := account{name: "user", uid: os.Geteuid(), gid: os.Getegid()}
	if u, err := user.Current(); err == nil {
		a.name = u.Username
	}
	return a
}

func ordinaryUser() (account, error) {
	if os.Geteuid() != 0 {
		return caller(), nil
	}
	sweepUsers()
	name := ownName(randomWord())
	if err := administer("useradd", "--no-create-home", "--no-log-init", "--user-group", "--shell", "/bin/sh", name); err != nil {
		return account{}, err
	}
	suite.created = name
	u, err := user.Lookup(name)
	if err != nil {
		return account{}, err
	}
	uid, uidErr := strconv.Atoi(u.Uid)
	gid, gidErr := strconv.Atoi(u.Gid)
	return account{name, uid, gid}, errors.Join(uidErr, gidErr)
}

func removeUser(name string) error {
	if name == "" {
		return nil
	}
	// userdel refuses while the user has a process, even one that only waits to be reaped.
	var err error
	poll(exitTime, func() bool {
		err = administer("userdel", name)
		return err == nil
	})
	return err
}

// sweepUsers removes the users of test runs that were killed. One that stays does no harm.
func sweepUsers() {
	passwd, _ := os.ReadFile("/etc/passwd")
	for line := range strings.Lines(string(passwd)) {
		if name, _, _ := strings.Cut(line, ":"); abandoned(name) {
			_ = administer("userdel", name)
		}
	}
}

// administer runs a program that may be in an sbin folder which PATH lacks.
func administer(args ...string) error {
	_, err := output(exec.Command("env", append([]string{"PATH=" + SystemPath}, args...)...))
	return err
}

func randomWord() string { return strings.ToLower(rand.Text()[:6]) }
