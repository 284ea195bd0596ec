package e2e

import (
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
