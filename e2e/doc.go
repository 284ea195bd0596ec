// Package e2e holds the tests that drive the real programs on real sandboxes,
// and the test of the architecture. Package harness sets the scene for them.
package e2e
