package wire

// Build is the guest's release. The linker sets it.
var Build = "dev"

// HoldQuestions with true has a guest keep its questions for the next manager, and with false ask
// again. The reply counts those that it has asked and that have no answer yet.
const HoldQuestions Op[bool, int] = "questions.hold"
