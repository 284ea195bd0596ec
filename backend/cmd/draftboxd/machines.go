package main

import (
	"cmp"
	"errors"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/machine/kube"
	"github.com/draftbox-dev/draftbox/backend/machine/lima"
	"github.com/draftbox-dev/draftbox/backend/machine/local"
	"github.com/draftbox-dev/draftbox/backend/machine/ssh"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

// The variables that time machines. The first sets --machine-idle for a manager that is started on demand.
const (
	machineIdleVar = "DRAFTBOX_MACHINE_IDLE"
	memberIdleVar  = "DRAFTBOX_MEMBER_IDLE"
	silenceVar     = "DRAFTBOX_MACHINE_SILENCE"
)

// kinds returns those of the machines that users may add.
func kinds() []machine.Kind {
	return []machine.Kind{ssh.Kind{}, kube.Kind{}}
}

func parseSpell(text, what, hint string, least time.Duration) (time.Duration, error) {
	spell, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(text)))
	if err != nil || spell < least {
		return 0, api.Errorf(api.CodeInvalidRequest, "%.40q is no time for %s", text, what).Hintf("%s", hint)
	}
	return spell, nil
}

// machines returns the parts that are about machines. Those that were added are still to be loaded.
func machines(home paths.Home, idleFor string) (parts sandbox.Parts, _ error) {
	idle, idleErr := parseSpell(idleFor, "--machine-idle or "+machineIdleVar, "Give one such as 30m, or 0 for never.", 0)
	memberIdle, memberErr := parseSpell(cmp.Or(os.Getenv(memberIdleVar), "2m"), memberIdleVar, "Give one such as 2m.", 0)
	silence, silenceErr := parseSpell(cmp.Or(os.Getenv(silenceVar), machine.DefaultSilence.String()), silenceVar, "Give one of at least 1s.", time.Second)
	if err := cmp.Or(idleErr, memberErr, silenceErr); err != nil {
		return parts, err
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
	fleet.Silence = silence
	return sandbox.Parts{Machine: fleet, MachineIdle: idle, MemberIdle: memberIdle}, err
}
