package wire

// FeedRun replies once the input is queued, so that input sent call by call keeps its order.
const FeedRun Op[Feed, Nothing] = "run.feed"

// Feed is input for a run.
type Feed struct {
	RunRef
	Data []byte
	// End closes the input after it.
	End bool
}
