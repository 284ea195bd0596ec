package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func (o *addOptions) completeContext(_ *cobra.Command, _ []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
	files, _ := kubeconfigs(o.kubeconfig)
	if len(files) == 0 {
		files, _ = kubeconfigs("~/.kube/config")
	}
	for _, file := range files {
		text, _ := os.ReadFile(file)
		for _, name := range contextsIn(string(text)) {
			if name = visible(name); strings.HasPrefix(name, prefix) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// contextsIn reads YAML only as tools lay it out, since a Tab is not worth a parser in every command's start.
func contextsIn(kubeconfig string) (names []string) {
	// keysAt is the column of the keys of the list's items.
	inside, keysAt := false, -1
	for line := range strings.Lines(kubeconfig) {
		text := strings.TrimLeft(line, " -")
		switch column := len(line) - len(text); {
		case strings.TrimSpace(text) == "" || text[0] == '#':
		case column == 0:
			inside, keysAt = strings.HasPrefix(text, "contexts:"), -1
		case inside && (keysAt < 0 || column == keysAt):
			keysAt = column
			if name, ok := strings.CutPrefix(text, "name:"); ok {
				names = append(names, strings.Trim(name, " \t\r\n\"'"))
			}
		}
	}
	return names
}
