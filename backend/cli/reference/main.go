// Command reference turns the commands' help into docs/commands.md, or with
// -man into man pages. It runs anywhere in a checkout.
package main

//go:generate go run .

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/cli"
	"github.com/draftbox-dev/draftbox/backend/cli/help"
)

func main() {
	dir := flag.String("man", "", "write section 1 pages to this `folder`, dated by $SOURCE_DATE_EPOCH")
	version := flag.String("version", "", "name this `version` at the foot of each")
	flag.Parse()
	if err := run(*dir, *version); err != nil {
		fmt.Fprintln(os.Stderr, "reference:", err)
		os.Exit(1)
	}
}

func run(manDir, version string) error {
	docs, err := findDocs()
	if err != nil {
		return err
	}
	if manDir == "" {
		return os.WriteFile(filepath.Join(docs, "commands.md"), []byte(markdown(pagesOf(cli.Tree()))), 0o644)
	}
	date, err := sourceDate()
	if err != nil {
		return err
	}
	conventions, err := os.ReadFile(filepath.Join(docs, "cli.md"))
	if err != nil {
		return err
	}
	pages, err := manPages(pagesOf(cli.Tree()), string(conventions), footer{version, date})
	if err == nil {
		err = os.MkdirAll(manDir, 0o755)
	}
	for name, text := range pages {
		if err == nil {
			err = os.WriteFile(filepath.Join(manDir, name+".1"), []byte(text), 0o644)
		}
	}
	return err
}

// pagesOf returns a command's page, and then those of all beneath it.
func pagesOf(cmd *cobra.Command) []help.Page {
	pages := []help.Page{help.Of(cmd)}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			pages = append(pages, pagesOf(sub)...)
		}
	}
	return pages
}

func findDocs() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "docs", "cli.md")); err == nil {
			return filepath.Join(dir, "docs"), nil
		}
	}
	return "", errors.New("no docs/cli.md is above the current folder; run this in a checkout of Draftbox")
}

// sourceDate is never today's, so that two builds of one commit are alike.
func sourceDate() (string, error) {
	epoch := os.Getenv("SOURCE_DATE_EPOCH")
	if epoch == "" {
		return "", nil
	}
	seconds, err := strconv.ParseInt(epoch, 10, 64)
	if err != nil {
		return "", fmt.Errorf("SOURCE_DATE_EPOCH is %q; give the seconds since 1970", epoch)
	}
	return time.Unix(seconds, 0).UTC().Format(time.DateOnly), nil
}
