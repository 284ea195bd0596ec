//go:build unix

package branch

import (
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// owner is whom root runs git as. It has no credential for anyone else.
type owner struct{ credential *syscall.Credential }

func ownerOf(info fs.FileInfo) owner {
	if st := info.Sys().(*syscall.Stat_t); os.Geteuid() == 0 && st.Uid != 0 {
		return owner{&syscall.Credential{Uid: st.Uid, Gid: st.Gid}}
	}
	return owner{}
}

// environ gives another user nothing of root's.
func (o owner) environ() []string {
	if o.credential == nil {
		return os.Environ()
	}
	if account, err := user.LookupId(strconv.FormatUint(uint64(o.credential.Uid), 10)); err == nil {
		return []string{"HOME=" + account.HomeDir}
	}
	return nil
}

// become also takes the terminal away, which is not the caller's.
func (o owner) become(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: o.credential, Setsid: true}
}

func (o owner) give(path string) error {
	if o.credential == nil {
		return nil
	}
	return os.Lchown(path, int(o.credential.Uid), int(o.credential.Gid))
}
