//go:build !faults || !unix

package fault

// Listen does nothing in this build.
func Listen(func()) {}
