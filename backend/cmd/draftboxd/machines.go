package main

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/machine/lima"
	"github.com/draftbox-dev/draftbox/backend/machine/local"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// machineIdleVar sets --machine-idle for a manager that is started on demand.
const machineIdleVar = "DRAFTBOX_MACHINE_IDLE"

// machines returns those of this computer, and how long one may idle.
func machines(home paths.Home, idleFor string) (*machine.Fleet, time.Duration, error) {
	idle, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(idleFor)))
	if err != nil || idle < 0 {
		return nil, 0, api.Errorf(api.CodeInvalidRequest, "%.40q is no time for --machine-idle or %s", idleFor, machineIdleVar).Hintf("Give one such as 30m, or 0 for never.")
	}
	var all []*machine.Machine
	if runtime.GOOS == "linux" {
		all = append(all, machine.New(local.Name, local.Driver{Dir: home.Guest()}))
	}
	all = append(all, machine.New(api.MachineLima, lima.New(home)))
	fleet, err := machine.NewFleet(os.Getenv(api.MachineVar), all...)
	if unknown, ok := errors.AsType[*api.Error](err); ok {
		err = api.Errorf(api.CodeInvalidRequest, "%s: %s", api.MachineVar, unknown.Detail).Hintf("%s", unknown.Hint)
	}
	return fleet, idle, err
}
