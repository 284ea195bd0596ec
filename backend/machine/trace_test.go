package machine

import (
	"math"
	"slices"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

func TestAGuestsStepsFitInTheirCall(t *testing.T) {
	told := []wire.Step{{Name: wire.StepQueue, Took: -5}, {Name: "\x1b[2J", Took: 3}, {Name: wire.StepBuild, Took: math.MaxInt64}, {Name: wire.StepServe, Took: 1}}
	want := []wire.Step{{Name: wire.StepQueue}, {Name: "other", Took: 3}, {Name: wire.StepBuild, Took: 7}, {Name: wire.StepServe}}
	if got, left := boundedSteps(told, 10); !slices.Equal(got, want) || left != 0 {
		t.Errorf("got %v, and %v left", got, left)
	}
	if got, left := boundedSteps(slices.Repeat(told[1:2], 1000), 100); len(got) != maxSteps || left != 100-3*maxSteps {
		t.Errorf("got %d steps, and %v left", len(got), left)
	}
}
