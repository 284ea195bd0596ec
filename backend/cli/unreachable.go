package cli

import "os"

// awaitMachine tells of the wait for a machine that cannot be reached. Meanwhile
// the console, unless it is nil, is not raw, so that Ctrl-C can end the wait.
func awaitMachine(c *console) func(cause error) (reached func()) {
	return func(cause error) func() {
		wasRaw := c != nil && c.restore()
		say(os.Stderr, "%v; waiting for it", cause)
		return func() {
			if say(os.Stderr, "the machine answers again"); wasRaw {
				// It has worked before.
				_ = c.makeRaw()
			}
		}
	}
}
