package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const keysHelp = `y - %[1]s this
n - do not %[1]s this
a - %[1]s this and the rest of the file
d - do not %[1]s this, nor the rest of the file
q - ask no more, and %[1]s what was chosen so far
? - show this help
`

// pickHunks shows each hunk and returns those that were chosen, also with errQuit.
func (p *picker) pickHunks(view *patchView, changes []api.Change, what string, hunks []string) (taken []int, _ error) {
	key := ""
	for i, hunk := range hunks {
		if key != "a" {
			if _, err := io.WriteString(view, hunk); err != nil {
				return nil, err
			}
			// Beside the question, where a long hunk cannot push them off the screen.
			reportCautions(p.to, changes)
			var err error
			question := fmt.Sprintf("(%d/%d) %s this %s", i+1, len(hunks), strings.ToUpper(p.verb[:1])+p.verb[1:], what)
			if key, err = p.ask(question); err != nil || key == "d" {
				return taken, err
			}
		}
		if key != "n" {
			taken = append(taken, i)
		}
	}
	return taken, nil
}

// ask returns y, n, a or d. The end of the input is a q.
func (p *picker) ask(question string) (key string, _ error) {
	for {
		_, _ = fmt.Fprintf(p.to, "%s [y,n,a,d,q,?]? ", visible(question))
		if !p.answers.Scan() {
			_, _ = fmt.Fprintln(p.to)
			if err := p.answers.Err(); err != nil {
				return "", api.Errorf(api.CodeInvalidRequest, "nothing was done: cannot read an answer: %v", err).Hintf("Give one letter a line.")
			}
			return "", errQuit
		}
		answer := strings.ToLower(strings.TrimSpace(strings.TrimPrefix(p.answers.Text(), "\ufeff")))
		if p.echo {
			_, _ = fmt.Fprintln(p.to, visible(answer))
		}
		switch key = cmp.Or(map[string]string{"yes": "y", "no": "n", "quit": "q"}[answer], answer); key {
		case "y", "n", "a", "d":
			return key, nil
		case "q":
			return "", errQuit
		}
		_, _ = fmt.Fprintf(p.to, keysHelp, p.verb)
	}
}
