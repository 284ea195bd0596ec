//go:build !faults

// Package fault labels the steps at which tests end a process or fill its disk.
// Only a build with the tag "faults" acts on them.
package fault

// Dir is unused in this build.
var Dir string

// At marks a step. Its error stands for a full disk.
func At(string) error { return nil }
