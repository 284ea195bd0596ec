package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/cli/help"
)

// markdown returns docs/commands.md. A list of flags that commands share comes once, at the end.
func markdown(pages []help.Page) string {
	root := pages[0]
	parts := []string{
		"# Commands",
		"<!-- Generated from the commands' help by `go generate ./backend/cli/reference`. Do not edit. -->",
		"`--help` and the man pages say the same. [The `draftbox` command](cli.md) has what holds for all: paths, terminals, exit codes and variables.",
	}
	index := "| Topic | Commands |\n|---|---|"
	for _, list := range root.Commands {
		var links []string
		for _, item := range list.Items {
			links = append(links, fmt.Sprintf("[%s](#%s)", item.Name, anchor(root.Path+" "+item.Name)))
		}
		index += "\n| " + list.Title + " | " + strings.Join(links, ", ") + " |"
	}
	parts = append(parts, index)
	var shared []help.List
	for _, page := range pages[1:] {
		parts = append(parts, strings.Repeat("#", len(strings.Fields(page.Path)))+" "+page.Path)
		for i, block := range page.Text {
			switch {
			case block.Lines != nil:
				parts = append(parts, fenced("text", block.Lines))
			case i == 0:
				parts = append(parts, "`"+strings.Join(page.Usage, "`, `")+"`: "+prose(block.Paragraph))
			default:
				parts = append(parts, prose(block.Paragraph))
			}
		}
		var flags []string
		for _, list := range page.Flags {
			if !list.Shared {
				flags = append(flags, bullets(list))
				continue
			}
			flags = append(flags, fmt.Sprintf("- The [%s](#%s)", strings.ToLower(list.Title), anchor(list.Title)))
			if !slices.ContainsFunc(shared, func(l help.List) bool { return l.Title == list.Title }) {
				shared = append(shared, list)
			}
		}
		if len(flags) > 0 {
			parts = append(parts, strings.Join(flags, "\n"))
		}
		if len(page.Examples) > 0 {
			parts = append(parts, fenced("sh", page.Examples))
		}
	}
	for _, list := range shared {
		parts = append(parts, "## "+list.Title, bullets(list))
	}
	return strings.Join(parts, "\n\n") + "\n"
}

func anchor(title string) string { return strings.ToLower(hyphenated(title)) }

func hyphenated(words string) string { return strings.ReplaceAll(words, " ", "-") }

func fenced(language string, lines []string) string {
	return "```" + language + "\n" + strings.Join(lines, "\n") + "\n```"
}

func bullets(list help.List) string {
	var lines []string
	for _, item := range list.Items {
		lines = append(lines, "- `"+item.Name+"`: "+prose(item.Text))
	}
	return strings.Join(lines, "\n")
}

// typed finds what is to be typed: code in backquotes, and a flag without them.
var typed = regexp.MustCompile("`[^`]+`|\\B--[a-z][a-z0-9=-]*")

// markUp passes what is to be typed through code, and the rest through plain.
func markUp(text string, plain, code func(string) string) string {
	out, done := "", 0
	for _, at := range typed.FindAllStringIndex(text, -1) {
		out, done = out+plain(text[done:at[0]])+code(strings.Trim(text[at[0]:at[1]], "`")), at[1]
	}
	return out + plain(text[done:])
}

func prose(text string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "~", `\~`, "$", `\$`)
	return markUp(text, escape.Replace, func(code string) string { return "`" + code + "`" })
}
