package report

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const masked = "[masked]"

// conceal has the manager mask every text, since it alone knows the stored secrets.
// Where it cannot, the logs keep only Draftbox's own words, and all that could be a key goes.
func (r *Report) conceal(ctx context.Context, manager *client.Client) {
	texts := r.texts()
	complete := manager != nil && maskBy(ctx, manager, texts)
	if !complete {
		for _, log := range r.Logs {
			for i := range log.entries {
				log.entries[i].whole = log.entries[i].bare
			}
		}
		r.Notes = append(r.Notes, "The logs' free text is withheld, since stored secrets can be masked only by a running manager that has them unlocked.")
	}
	own := findPrivate()
	for _, text := range r.texts() {
		if *text = own.shorten(maskURLs(*text)); !complete {
			*text = maskLongWords(*text)
		}
	}
	for i := range r.Logs {
		r.Logs[i].settle()
	}
}

// texts returns all that did not come from this package.
func (r *Report) texts() (texts []*string) {
	for _, facts := range [][]Fact{r.Programs, r.System, r.Machines} {
		for i := range facts {
			texts = append(texts, &facts[i].Value)
		}
	}
	for i := range r.Machines {
		texts = append(texts, &r.Machines[i].Name)
	}
	for i := range r.Checks {
		texts = append(texts, &r.Checks[i].Message, &r.Checks[i].Hint)
	}
	for i := range r.Notes {
		texts = append(texts, &r.Notes[i])
	}
	for i, log := range r.Logs {
		texts = append(texts, &r.Logs[i].Problem)
		for j := range log.entries {
			texts = append(texts, &log.entries[j].whole)
		}
	}
	return texts
}

func maskBy(ctx context.Context, manager *client.Client, texts []*string) (complete bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var request api.Mask
	for _, text := range texts {
		request.Texts = append(request.Texts, api.Text(*text))
	}
	answer, err := manager.Mask(ctx, request)
	if err != nil || len(answer.Texts) != len(texts) {
		return false
	}
	for i, text := range answer.Texts {
		*texts[i] = string(text)
	}
	return answer.Complete
}

// maskURLs hides each URL's user, password, query and fragment.
func maskURLs(text string) string {
	parts := strings.Split(text, "://")
	for i, part := range parts[1:] {
		end := strings.IndexFunc(part+" ", func(r rune) bool { return unicode.IsSpace(r) || r == '"' })
		link := part[:end]
		if at := strings.LastIndexByte(link, '@'); at >= 0 {
			link = masked + link[at:]
		}
		if at := strings.IndexAny(link, "?#"); at >= 0 {
			link = link[:at+1] + masked
		}
		parts[i+1] = link + part[end:]
	}
	return strings.Join(parts, "://")
}

// maskLongWords stands in for the manager's formats. It spares plain words, such as a code or a setting's name.
func maskLongWords(text string) string {
	const shortestKey = 20
	var out strings.Builder
	for text += " "; text != " "; {
		end := max(1, strings.IndexFunc(text, func(r rune) bool { return !inWord(r) && r != '-' && r != '+' }))
		word := text[:end]
		if text = text[end:]; len(word) >= shortestKey && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz_-") != "" && !isVariable(word) {
			word = masked
		}
		out.WriteString(word)
	}
	return out.String()
}

func isVariable(word string) bool {
	return strings.HasPrefix(word, "DRAFTBOX_") && strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
}

func inWord(r rune) bool { return r == '_' || r < 0x80 && (unicode.IsLetter(r) || unicode.IsDigit(r)) }

// private is what tells of this user, with what stands for each.
type private struct {
	values *strings.Replacer
	names  []string
}

func findPrivate() private {
	var pairs [][2]string
	names := []string{os.Getenv("USER"), os.Getenv("LOGNAME"), os.Getenv("USERNAME")}
	if account, err := user.Current(); err == nil {
		names = append(names, account.Username)
	}
	if home, err := os.UserHomeDir(); err == nil && home != filepath.Dir(home) {
		resolved, _ := filepath.EvalSymlinks(home)
		pairs = append(pairs, [2]string{filepath.Clean(home), "~"}, [2]string{cmp.Or(resolved, home), "~"})
	}
	for _, variable := range os.Environ() {
		pairs = append(pairs, spellingsOf(variable)...)
	}
	// The longest first, and of two alike the home.
	slices.SortStableFunc(pairs, func(a, b [2]string) int { return len(b[0]) - len(a[0]) })
	var list []string
	for _, pair := range pairs {
		list = append(list, pair[:]...)
	}
	return private{strings.NewReplacer(list...), slices.DeleteFunc(names, func(name string) bool { return name == "" || name == "root" })}
}

// spellingsOf passes over a short value, which is most likely a common word, unless its name tells of a key.
func spellingsOf(variable string) (pairs [][2]string) {
	name, value, _ := strings.Cut(variable, "=")
	upper, shortest := strings.ToUpper(name), 8
	if slices.ContainsFunc([]string{"PASS", "TOKEN", "SECRET", "KEY"}, func(word string) bool { return strings.Contains(upper, word) }) {
		shortest = 4
	}
	if len(value) >= shortest && name != "" && name != "_" {
		// The URLs in a text are masked by now.
		pairs = append(pairs, [2]string{value, "$" + name}, [2]string{maskURLs(value), "$" + name})
	}
	if at := strings.LastIndexByte(value, '@'); at >= 0 && strings.HasSuffix(upper, "_PROXY") {
		if login := value[:at]; len(login[strings.LastIndexAny(login, ":/")+1:]) >= 4 {
			pairs = append(pairs, [2]string{login[strings.LastIndexAny(login, ":/")+1:], masked})
		}
	}
	return pairs
}

func (p private) shorten(text string) string {
	text = p.values.Replace(text)
	for _, name := range p.names {
		var out strings.Builder
		for i, after := range strings.Split(text, name) {
			switch before := out.String(); {
			case i == 0:
			case before != "" && inWord(rune(before[len(before)-1])) || after != "" && inWord(rune(after[0])):
				out.WriteString(name)
			default:
				out.WriteString("$USER")
			}
			out.WriteString(after)
		}
		text = out.String()
	}
	return text
}
