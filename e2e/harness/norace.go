//go:build linux && !race && !racemanager

package harness

const raceEnabled = false
