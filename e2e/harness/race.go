//go:build linux && (race || racemanager)

package harness

// The tag racemanager gives the manager the race detector though the tests lack it.
const raceEnabled = true
