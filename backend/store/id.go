package store

import (
	"crypto/rand"
	"strings"
)

// NewID returns an id with 60 random bits, such as "run_" and twelve characters.
func NewID(prefix string) string { return prefix + strings.ToLower(rand.Text()[:12]) }
