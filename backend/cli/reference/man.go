package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/cli/help"
)

type footer struct{ version, date string }

// manPages returns each page's roff by its name. draftbox(1) ends with sections of docs/cli.md.
func manPages(commands []help.Page, conventions string, foot footer) (map[string]string, error) {
	var general roff
	for _, title := range []string{"Conventions", "Paths", "Terminals and signals", "Exit codes", "Environment", "Files"} {
		_, text, found := strings.Cut(conventions, "\n## "+title+"\n")
		if !found {
			return nil, fmt.Errorf("docs/cli.md has no section %q, which draftbox(1) takes from it", title)
		}
		text, _, _ = strings.Cut(text, "\n## ")
		general.section(title)
		general.markdown(text)
	}
	pages := map[string]string{}
	for i, page := range withPrograms(commands) {
		var r roff
		r.page(page, foot)
		related := []string{"draftbox"}
		if words := strings.Fields(page.Path); i == 0 {
			r.WriteString(general.String())
			related = []string{"draftboxd", "draftbox-app", "draftbox-guest", "bwrap"}
		} else if len(words) > 2 {
			related = append(related, words[0]+"-"+words[1])
		}
		r.section("See also")
		for i, name := range related {
			related[i] = reference(name)
		}
		r.line(strings.Join(related, ", "))
		pages[hyphenated(page.Path)] = r.String()
	}
	return pages, nil
}

// roff is a page in the man macros.
type roff struct{ strings.Builder }

func (r *roff) request(text string) { r.WriteString("." + text + "\n") }

// line guards text that would pass for a request.
func (r *roff) line(text string) {
	if strings.HasPrefix(text, ".") {
		text = `\&` + text
	}
	r.WriteString(text + "\n")
}

func (r *roff) section(title string) { r.request("SH " + strings.ToUpper(title)) }

func (r *roff) paragraph(text string) {
	r.request("PP")
	r.line(styled(text))
}

func (r *roff) item(name, text string) {
	r.request("TP")
	r.line(name)
	r.line(styled(text))
}

func (r *roff) verbatim(lines []string) {
	r.request("PP")
	r.request("EX")
	for _, line := range lines {
		r.line(escape(line))
	}
	r.request("EE")
}

func (r *roff) page(p help.Page, foot footer) {
	name := hyphenated(p.Path)
	r.request(fmt.Sprintf(`TH %s 1 "%s" "%s" "Draftbox Manual"`, escape(strings.ToUpper(name)), foot.date, strings.TrimSpace("Draftbox "+foot.version)))
	// A flag or a path that is hyphenated or spread out cannot be copied.
	r.request("nr HY 0")
	r.request("ds AD l")
	r.request("nh")
	r.request("ad l")
	r.section("Name")
	r.line(escape(name) + ` \- ` + escape(strings.ReplaceAll(strings.ToLower(p.Summary[:1])+p.Summary[1:], "`", "")))
	r.section("Synopsis")
	for i, usage := range p.Usage {
		if i > 0 {
			r.request("br")
		}
		r.line(synopsis(usage))
	}
	r.section("Description")
	for _, block := range p.Text {
		if block.Lines != nil {
			r.verbatim(block.Lines)
		} else {
			r.paragraph(block.Paragraph)
		}
	}
	if len(p.Examples) > 0 {
		r.section(p.ExamplesTitle())
		r.verbatim(p.Examples)
	}
	for i, list := range p.Commands {
		if i == 0 {
			r.section("Commands")
			r.line("Each has a page of its own, such as " + reference(name+"-"+list.Items[0].Name) + ".")
		}
		if len(p.Commands) > 1 {
			r.request("SS " + list.Title)
		}
		for _, item := range list.Items {
			r.request("TP 12")
			r.line(bold(item.Name))
			r.line(styled(item.Text))
			r.request("PD 0")
		}
		r.request("PD")
	}
	for _, list := range p.Flags {
		r.section(list.Title)
		for _, item := range list.Items {
			r.item(synopsis(item.Name), item.Text)
		}
	}
}

var link = regexp.MustCompile(`\[([^\]]+)\]\([^)]+\)`)

// markdown takes paragraphs and tables. A row is an item, whose further cells follow their headings.
func (r *roff) markdown(text string) {
	for block := range strings.SplitSeq(strings.TrimSpace(link.ReplaceAllString(text, "$1")), "\n\n") {
		if !strings.HasPrefix(block, "|") {
			r.paragraph(strings.Join(strings.Fields(block), " "))
			continue
		}
		cells := func(row string) []string { return strings.Split(strings.Trim(row, "| "), " | ") }
		rows := strings.Split(block, "\n")
		for _, line := range rows[2:] {
			row := cells(line)
			if headings := cells(rows[0]); len(headings) > 2 {
				for i := 1; i < len(row); i++ {
					row[i] = headings[i] + ": " + row[i]
				}
			}
			r.item(styled(row[0]), strings.Join(row[1:], " "))
		}
	}
}

// escape keeps each character the ASCII one that a shell wants.
var escape = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, `"`, `\(dq`).Replace

func bold(text string) string { return `\fB` + escape(text) + `\fR` }

func reference(name string) string { return bold(name) + "(1)" }

func styled(text string) string { return markUp(text, escape, bold) }

var word = regexp.MustCompile(`\[flags\]|[A-Z]+|[a-z0-9-]+|.`)

// synopsis sets what is typed as it stands in bold, and what is to be replaced in italics.
func synopsis(usage string) string {
	return word.ReplaceAllStringFunc(usage, func(w string) string {
		switch first := w[0]; {
		case w == "[flags]":
			return `[\fIflags\fR]`
		case 'A' <= first && first <= 'Z':
			return `\fI` + w + `\fR`
		case 'a' <= first && first <= 'z' || first == '-':
			return bold(w)
		}
		return escape(w)
	})
}
