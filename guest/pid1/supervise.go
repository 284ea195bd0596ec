//go:build linux

package pid1

import "github.com/draftbox-dev/draftbox/guest/seccomp"

// supervise answers the calls that the filter holds.
func (p *initProcess) supervise(listener seccomp.Listener) {
	// Moving a large folder must not hold up other processes' renames.
	movers := make(chan struct{}, 4)
	for {
		call, err := listener.Receive()
		if err != nil {
			// Runs would hang at their next held call.
			panic(err)
		}
		p.forker.collector.nudge()
		if p.forker.owns(call) {
			_ = listener.Continue(call)
			continue
		}
		if p.boundsTasks && call.IsBirth() {
			p.restraint.bound(listener, call)
			continue
		}
		if call.Exec && p.gate != nil {
			p.gate.check(call)
			continue
		}
		if p.plainChmod && chmodPlainly(listener, call) {
			continue
		}
		if !call.Rename {
			// Every new thread tries clone3 first, which is not worth a report.
			if call.Name != "clone3" {
				p.denials.add(runOf(call.Pid), call)
			}
			_ = listener.Deny(call)
			continue
		}
		move, ok := folderRename(call)
		if !ok {
			_ = listener.Continue(call)
			continue
		}
		movers <- struct{}{}
		go func() {
			defer func() { <-movers }()
			defer move.close()
			if listener.Valid(call) {
				_ = listener.Return(call, move.perform())
			}
		}()
	}
}
