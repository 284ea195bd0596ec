// Package help reads a command's help out of the command, for the terminal and for the generated reference.
package help

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Page is the help of one command.
type Page struct {
	// Path is what is typed, such as "draftbox snap create".
	Path, Summary string
	Usage         []string
	// Text starts with the summary, in the same words or in more.
	Text            []Block
	Examples        []string
	Commands, Flags []List
}

// Block is a paragraph, or else lines that keep their layout.
type Block struct {
	Paragraph string
	Lines     []string
}

// List holds commands or flags under a title.
type List struct {
	Title string
	// Shared says that several commands have this very list.
	Shared bool
	Items  []Item
}

// Item is a name with what it does.
type Item struct{ Name, Text string }

const sharedKey = "help.shared"

// Share lists the flags that register adds under a title of their own.
func Share(cmd *cobra.Command, title string, register func()) {
	flags, own := cmd.Flags(), 0
	flags.SortFlags = false
	flags.VisitAll(func(*pflag.Flag) { own++ })
	register()
	mark := map[string][]string{sharedKey: {title}}
	flags.VisitAll(func(flag *pflag.Flag) {
		if own--; own < 0 {
			flag.Annotations = mark
		}
	})
}

// Of returns the help of a command.
func Of(cmd *cobra.Command) Page {
	page := Page{Path: cmd.CommandPath(), Summary: cmd.Short, Text: Blocks(cmp.Or(cmd.Long, cmd.Short+".")), Commands: commandsOf(cmd), Flags: flagsOf(cmd)}
	if cmd.HasParent() && (len(page.Commands) == 0 || len(page.Flags) > 0) {
		line := cmd.Parent().CommandPath() + " " + cmd.Use
		if len(page.Flags) > 0 && !strings.Contains(line, "[flags]") {
			line += " [flags]"
		}
		page.Usage = append(page.Usage, line)
	}
	if len(page.Commands) > 0 {
		page.Usage = append(page.Usage, page.Path+" COMMAND")
	}
	for line := range strings.Lines(cmd.Example) {
		page.Examples = append(page.Examples, strings.TrimSpace(line))
	}
	return page
}

// Blocks cuts a text at its empty lines. A block that is indented keeps its layout.
func Blocks(text string) (blocks []Block) {
	for part := range strings.SplitSeq(text, "\n\n") {
		if rest, laidOut := strings.CutPrefix(part, "  "); laidOut {
			blocks = append(blocks, Block{Lines: strings.Split(rest, "\n  ")})
		} else {
			blocks = append(blocks, Block{Paragraph: strings.Join(strings.Fields(part), " ")})
		}
	}
	return blocks
}

func commandsOf(cmd *cobra.Command) (lists []List) {
	for _, sub := range cmd.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		title := "Commands"
		if i := slices.IndexFunc(cmd.Groups(), func(g *cobra.Group) bool { return g.ID == sub.GroupID }); i >= 0 {
			title = cmd.Groups()[i].Title
		}
		lists = add(lists, List{Title: title}, Item{sub.Name(), sub.Short})
	}
	return lists
}

func flagsOf(cmd *cobra.Command) (lists []List) {
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		value, text := pflag.UnquoteUsage(flag)
		item := Item{strings.TrimSpace("--" + flag.Name + " " + value), text}
		if flag.Shorthand != "" {
			item.Name = "-" + flag.Shorthand + ", " + item.Name
		}
		if !slices.Contains([]string{"", "false", "0", "[]"}, flag.DefValue) {
			item.Text += " (default: " + flag.DefValue + ")"
		}
		list := List{Title: "Flags"}
		if title := flag.Annotations[sharedKey]; title != nil {
			list = List{Title: title[0], Shared: true}
		}
		lists = add(lists, list, item)
	})
	if len(lists) > 1 && lists[0].Shared {
		slices.Reverse(lists)
	}
	return lists
}

// add puts item in the list that has the title of fresh.
func add(lists []List, fresh List, item Item) []List {
	i := slices.IndexFunc(lists, func(l List) bool { return l.Title == fresh.Title })
	if i < 0 {
		i, lists = len(lists), append(lists, fresh)
	}
	lists[i].Items = append(lists[i].Items, item)
	return lists
}
