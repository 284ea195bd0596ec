package paths

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/windows"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

func thisUser() (sid string, _ error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return "", err
	}
	return user.User.Sid.String(), nil
}

// MakePrivate makes a folder for its owner alone. Files have no mode here and
// take their folder's rights, so it closes one that exists too.
func MakePrivate(dir string) error {
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		dir, err = hostpath.Real(dir)
	}
	if err == nil {
		err = protect(hostpath.Windows.Long(dir))
	}
	if err != nil {
		return fmt.Errorf("make a folder that only you can open: %w", err)
	}
	return nil
}

// checkFolderOwner refuses another user's folder, since its owner can always change its rights.
func checkFolderOwner(dir string) error {
	user, userErr := thisUser()
	rights, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err = cmp.Or(userErr, err); err != nil {
		return err
	}
	owner, _, err := rights.Owner()
	if err == nil && (owner == nil || owner.String() != user && !owner.IsWellKnown(windows.WinBuiltinAdministratorsSid) && !owner.IsWellKnown(windows.WinLocalSystemSid)) {
		err = fmt.Errorf("%s belongs to another user", dir)
	}
	return err
}

func protect(dir string) error {
	user, err := thisUser()
	if err = cmp.Or(err, checkFolderOwner(dir)); err != nil {
		return err
	}
	want, err := windows.SecurityDescriptorFromString("D:PAI(A;OICI;FA;;;SY)(A;OICI;FA;;;" + user + ")")
	if err != nil {
		return err
	}
	// Setting them visits every file beneath.
	if have, err := windows.GetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION); err == nil && have.String() == want.String() {
		return nil
	}
	list, _, err := want.DACL()
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, list, nil)
}
