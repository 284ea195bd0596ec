// Package package_test runs the scripts that install Draftbox, on a stage of stand-in files.
package package_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/bwrap"
)

// shell runs scripts in a scratch folder, where $build is the checkout's.
type shell struct {
	*testing.T
	dir string
}

func newShell(t *testing.T) shell {
	t.Parallel()
	return shell{t, t.TempDir()}
}

func (s shell) try(script string) (string, error) {
	build, err := filepath.Abs("..")
	cmd := exec.CommandContext(s.Context(), "bash", "-euc", script)
	cmd.Dir = s.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "build=" + build}
	out, runErr := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), errors.Join(err, runErr)
}

func (s shell) run(script string) string {
	s.Helper()
	out, err := s.try(script)
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

func (s shell) prints(script, want string) {
	s.Helper()
	if got := s.run(script); got != want {
		s.Errorf("%s printed\n%s\nand not\n%s", script, got, want)
	}
}

func (s shell) refuses(script, why string) {
	s.Helper()
	if out, err := s.try(script); err == nil || !strings.Contains(out, why) {
		s.Errorf("%s: %v, without %q:\n%s", script, err, why, out)
	}
}

func TestVersionFollowsTheTags(t *testing.T) {
	s := newShell(t)
	s.run(`mkdir build; cp "$build/version.sh" build`)
	s.prints("build/version.sh", "dev")
	const commit = `GIT_COMMITTER_DATE='2026-03-04 00:30:00 +0100' git -c user.name=a -c user.email=a@example.com commit -qam a --allow-empty;`
	const version = `TZ=Asia/Tokyo build/version.sh | sed "s/$(git rev-parse --short=7 HEAD)/HASH/"`
	s.prints("git init -q 2>/dev/null; git add .;"+commit+version, "0.1.0-dev.20260303233000.gHASH")
	s.prints("git tag v1.9.0; git tag v1.10.0; git tag v2.0.0-rc1; git tag other;"+version, "1.10.0")
	s.prints("echo >>build/version.sh;"+version, "1.10.1-dev.20260303233000.gHASH.dirty")
	s.prints(commit+version, "1.10.1-dev.20260303233000.gHASH")
	s.prints("mkdir unpacked; cp -R build unpacked; unpacked/build/version.sh", "dev")
}

const makeStage = `umask 077; mkdir -p stage/bin stage/share/{applications,man}
	for name in draftbox draftbox-app draftbox-guest; do echo one >stage/bin/$name; done
	touch stage/share/man/old.1; cp "$build/package/linux/draftbox-app.desktop" stage/share/applications;`

func TestInstallReplacesAndRemovesOnlyItsOwn(t *testing.T) {
	s := newShell(t)
	const install, list = `"$build/package/install.sh" `, ` >/dev/null; cd "a root/opt/a b"; find . -type f -printf '%P %m\n' | sort -k1,1`
	name, _ := bwrap.AppArmorProfile("/opt/a b/bin/draftbox-guest")
	own := "share/draftbox/apparmor/" + name + " 644\nshare/draftbox/installed 644\n"

	s.prints(makeStage+install+`"$PWD/a root" '/opt/a b/' stage`+list,
		"bin/draftbox 755\nbin/draftbox-app 755\nbin/draftbox-guest 755\nshare/applications/draftbox-app.desktop 644\n"+own+"share/man/old.1 644")
	s.prints(`find "a root" -type d ! -perm 755; grep -rh ^Exec= "a root"`, `Exec="/opt/a b/bin/draftbox-app"`)

	s.run(`install -m 700 /dev/null "a root/opt/a b/bin/mine"; ln "a root/opt/a b/bin/draftbox" running
		echo two >stage/bin/draftbox; mv stage/share/man/{old,new}.1`)
	s.prints(install+`--no-app "$PWD/a root" '/opt/a b' stage`+list, "bin/draftbox 755\nbin/draftbox-guest 755\nbin/mine 700\n"+own+"share/man/new.1 644")
	s.prints(`cat running "a root/opt/a b/bin/draftbox"`, "one\ntwo")

	for range 2 {
		s.prints(install+`"$PWD/a root" '/opt/a b'`+list, "bin/mine 700")
	}
}

func TestInstallTakesPathsAsTheyAreMeant(t *testing.T) {
	s := newShell(t)
	s.prints(makeStage+`mkdir home; HOME=$PWD/home "$build/package/install.sh" "~/it's o'clock" /usr stage; ls . home`,
		".:\nhome\nstage\n\nhome:\nit's o'clock")
	// Without Go, as under sudo.
	s.prints(`mkdir off; ln -s /bin/false off/go
		PATH=$PWD/off:$PATH make -sC "$build/.." uninstall VERSION=dev DESTDIR="$PWD/home/it's o'clock" PREFIX=/usr >/dev/null; find home -type f`, "")
}

func TestInstallGivesSudoTheUsersOwnHome(t *testing.T) {
	s := newShell(t)
	s.run(makeStage + `mkdir off; mkdir -m 555 closed; printf '#!/bin/sh\nshift; printf "[%%s]" "$@"' >off/sudo; chmod 755 off/sudo
		cp "$build/package/install.sh" .; chmod -R go+rX .`)
	as := ""
	if os.Geteuid() == 0 {
		as = "setpriv --reuid 65534 --regid 65534 --clear-groups "
		s.run("chmod go+x ..")
	}
	s.prints(`PATH=off:$PATH `+as+`./install.sh --no-app '' '~/closed' stage 2>/dev/null`, "[--no-app][]["+s.dir+"/closed/][stage]")
}

func TestDistReplacesOnlyPackages(t *testing.T) {
	s := newShell(t)
	s.prints(`mkdir -p build out/draftbox; ln -s "$build/package" build
		touch out/draftbox{-notes.zip,-app.exe,.rb,_1.0.0_linux_amd64.tar.gz,_1.0.0_amd64.deb,-1.0.0-1.x86_64.rpm,-sdk-1.0.0.tgz,_1.0.0_windows_amd64_setup.exe}
		build/package/index.sh 1.0.0 out | wc -l; build/package/dist.sh 1.2.3 out; ls out`, "6\nSHA256SUMS\ndraftbox\ndraftbox-app.exe\ndraftbox-notes.zip")
}

func TestInstallRefusesWhatItCannotDo(t *testing.T) {
	s := newShell(t)
	const install = `"$build/package/install.sh" "$PWD/root" `
	s.refuses(install+"/usr stage", "Run `make` first")
	s.refuses(makeStage+install+"usr stage", "absolute")
	s.refuses(install+"'' stage", "is empty")
	s.refuses(install+`'/a"b' stage`, "cannot safely name")
	s.prints("find root -type f", "")
	s.refuses(install+"/usr stage; touch root/mine; echo bin/../../mine >>root/usr/share/draftbox/installed;"+install+"/usr", "never writes")
	s.run("test -f root/mine")
}

func TestAppArmorProfileIsTheOneThatDoctorGives(t *testing.T) {
	s := newShell(t)
	for _, guest := range []string{"/usr/bin/draftbox-guest", "/home/zoë@example.com/my tools/draftbox-guest"} {
		name, text := bwrap.AppArmorProfile(guest)
		s.prints(`file=$("$build/package/apparmor.sh" write '`+guest+`' made); echo $file; cat $file`, "made/"+name+"\n"+text)
	}
}

func TestAppArmorProfileGoesOnlyWhereItCanBeRead(t *testing.T) {
	s := newShell(t)
	// The stand-in says that AppArmor is off, which keeps this computer's kernel out of it.
	const apparmor = `PATH=$PWD/off:$PATH APPARMOR_PROFILES=etc "$build/package/apparmor.sh" `
	s.run("mkdir -p off etc/abi; ln -s /bin/false off/aa-enabled; touch profile etc/abi/3.0")
	s.prints(apparmor+"enable ./profile; ls etc", "abi")
	s.prints("touch etc/abi/4.0;"+apparmor+"enable ./profile; ls etc", "abi\nprofile")
	s.prints(apparmor+"disable ./profile;"+apparmor+"disable ./profile; ls etc", "abi")
}

func TestIndexHasEachPackagesChecksum(t *testing.T) {
	s := newShell(t)
	const index = `"$build/package/index.sh" 1.2.3 . >/dev/null;`
	s.prints("printf arm64 >draftbox_1.2.3_darwin_arm64.tar.gz;"+index+"sha256sum -c SHA256SUMS", "draftbox_1.2.3_darwin_arm64.tar.gz: OK")
	if _, err := os.Stat(s.dir + "/draftbox.rb"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("there is a formula for half of the Macs: %v", err)
	}
	formula := s.run("printf amd64 >draftbox_1.2.3_darwin_amd64.tar.gz; DIST_URL=https://example.com/v/ " + index + "cat draftbox.rb")
	for _, arch := range []string{"arm64", "amd64"} {
		want := fmt.Sprintf("url \"https://example.com/v/draftbox_1.2.3_darwin_%s.tar.gz\"\n    sha256 \"%x\"", arch, sha256.Sum256([]byte(arch)))
		if !strings.Contains(formula, want) || strings.Contains(formula, "@") {
			t.Errorf("the formula lacks %s:\n%s", want, formula)
		}
	}
	s.prints("sha256sum -c SHA256SUMS | wc -l", "3")
	s.refuses(`DIST_URL='https://example.com/#{a}' `+index, "plain address")
}

func TestMacAppHoldsLimaAndOnlyItsOwnCodeInMacOS(t *testing.T) {
	s := newShell(t)
	const bundle = `"$build/package/mac/bundle.sh" stage 1.2.3-dev.4 lima A.app;`
	s.run(`mkdir -p stage/{bin,share/{doc/draftbox,draftbox,man,bash-completion,zsh,fish}} lima/{bin,share/{lima,doc/lima}}
		touch stage/{bin/draftbox,share/{doc/draftbox/LICENSE,draftbox/draftbox-guest-linux-arm64}}
		touch lima/share/{doc/lima/LICENSE,lima/lima-guestagent.{Darwin,Linux}-aarch64.gz}`)
	s.refuses(bundle, "only on a Mac")
	s.refuses("touch stage/bin/draftbox-app;"+bundle, "LIMA_DIR")
	s.prints("install /dev/null lima/bin/limactl;"+bundle+"cd A.app/Contents; grep -c '>1.2.3<' Info.plist; find * -type f | sort", `2
Info.plist
MacOS/draftbox
MacOS/draftbox-app
Resources/LICENSE
Resources/draftbox-guest-linux-arm64
Resources/lima/LICENSE
Resources/lima/bin/limactl
Resources/lima/share/lima/lima-guestagent.Linux-aarch64.gz`)
	s.refuses(`MAC_IDENTITY=a "$build/package/mac/app.sh" stage 1.2.3 lima a`, "MAC_NOTARY_KEY")
}
