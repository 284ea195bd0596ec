package kube

import (
	"context"
	"path/filepath"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/draftbox-dev/draftbox/backend/machine/recordfile"
)

const recordVersion = 1

// record is what was last seen of a member, for the next manager. Losing it loses no draft.
type record struct {
	// Made says that a guest has run there, so that an empty volume will not do in place of its own.
	Made bool `json:"made,omitempty"`
	// Gone says that its drafts were found to be gone.
	Gone bool `json:"gone,omitempty"`
	// On says that its guest was left running, in this pod after so many restarts. With no pod, it may have been.
	On       bool      `json:"on,omitempty"`
	Pod      types.UID `json:"pod,omitempty"`
	Restarts int32     `json:"restarts,omitempty"`
	// Cause is why it went off, unless it was stopped.
	Cause string `json:"cause,omitempty"`
}

func (m *member) file(suffix string) string { return filepath.Join(m.dir, m.id+suffix) }

func (m *member) openRecord() *recordfile.File[record] {
	// Runs may be live there, so the cluster is asked: see [member.relearn].
	damaged := func() record { return record{Made: true, On: true} }
	return recordfile.New(func() string { return m.file(".json") }, recordVersion, damaged)
}

// running is the record of a member whose guest runs in pod.
func running(pod *core.Pod) record {
	return record{Made: true, On: true, Pod: pod.UID, Restarts: guestStatus(pod).RestartCount}
}

// relearn replaces a damaged record with what the cluster says.
func (m *member) relearn(ctx context.Context) (record, error) {
	pod, err := m.pod(ctx)
	if err != nil {
		return record{}, err
	}
	r := record{Made: true}
	if pod != nil && ending(pod) == "" && isRunning(pod) {
		r = running(pod)
	}
	// If the disk is full, the next manager asks again.
	_ = m.record.Observe(func(kept *record) { *kept = r })
	return r, nil
}
