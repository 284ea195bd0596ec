package help

import (
	"fmt"
	"strings"
)

const (
	width = 80
	// widestName keeps one long flag from squeezing the text of all.
	widestName = 24
)

// String is the page as --help prints it.
func (p Page) String() string {
	var parts []string
	for _, block := range p.Text {
		if block.Lines != nil {
			parts = append(parts, indent(block.Lines))
		} else {
			parts = append(parts, wrap(block.Paragraph, 0))
		}
	}
	parts = append(parts, "Usage:\n"+indent(p.Usage))
	if len(p.Examples) > 0 {
		parts = append(parts, p.ExamplesTitle()+":\n"+indent(p.Examples))
	}
	parts = append(append(parts, columns(p.Commands)...), columns(p.Flags)...)
	if len(p.Commands) > 0 {
		parts = append(parts, "`"+p.Path+" COMMAND --help` tells more of each.")
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// ExamplesTitle differs for the program itself, whose examples are a newcomer's.
func (p Page) ExamplesTitle() string {
	if strings.Contains(p.Path, " ") {
		return "Examples"
	}
	return "First steps"
}

func indent(lines []string) string { return "  " + strings.Join(lines, "\n  ") }

// columns returns a part for each list, with the texts of all in one column.
func columns(lists []List) (parts []string) {
	widest := 0
	for _, list := range lists {
		for _, item := range list.Items {
			if len(item.Name) <= widestName {
				widest = max(widest, len(item.Name))
			}
		}
	}
	margin := widest + 4
	for _, list := range lists {
		part := list.Title + ":"
		for _, item := range list.Items {
			if part += fmt.Sprintf("\n  %-*s", widest, item.Name); len(item.Name) > widest {
				part += "\n" + strings.Repeat(" ", margin-2)
			}
			part += "  " + wrap(item.Text, margin)
		}
		parts = append(parts, part)
	}
	return parts
}

// wrap fills lines that start at the column margin.
func wrap(text string, margin int) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && margin+len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", margin))
}
