package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

func jsonFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "json", false, "print JSON")
}

func printJSON[T any](value T) error { return writeJSON(os.Stdout, value) }

func writeJSON[T any](w io.Writer, value T) error {
	fillLists(reflect.ValueOf(&value))
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// JSON lets DEL, C1 and bidi characters stand. Escaped, they mean the same.
	_, err := io.WriteString(w, rewrite(out.String(), func(char string) string {
		if char == "\n" {
			return char
		}
		r, _ := utf8.DecodeRuneInString(char)
		return fmt.Sprintf(`\u%04x`, r)
	}))
	return err
}

// fillLists makes every nil slice empty, so that none is printed as null.
func fillLists(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && !v.IsNil():
		fillLists(v.Elem())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fillLists(v.Field(i))
		}
	case kind == reflect.Slice && v.IsNil() && v.CanSet():
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		for i := range v.Len() {
			fillLists(v.Index(i))
		}
	}
}

// table is rows of equal length, whose cells may hold any text.
type table [][]string

func (t *table) row(cells ...string) { *t = append(*t, cells) }

// field adds a name with its values, one a line. Empty values are left out.
func (t *table) field(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			t.row(name, value)
			name = ""
		}
	}
}

func (t *table) write(w io.Writer) error {
	widths := map[int]int{}
	for _, row := range *t {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(visible(cell)))
		}
	}
	out := bufio.NewWriter(w)
	for _, row := range *t {
		line := ""
		for i, cell := range row {
			line += fmt.Sprintf("%-*s", widths[i]+2, visible(cell))
		}
		_, _ = fmt.Fprintln(out, strings.TrimRight(line, " "))
	}
	return out.Flush()
}

// printList prints items as JSON or as a table. An empty table gives way to
// the next step, on stderr and only for a person.
func printList[T any](items []T, asJSON bool, none string, header []string, row func(T) []string) error {
	if asJSON {
		return printJSON(items)
	}
	if len(items) == 0 {
		if isTerminal(os.Stderr) {
			say(os.Stderr, "%s", none)
		}
		return nil
	}
	t := table{header}
	for _, item := range items {
		t.row(row(item)...)
	}
	return t.write(os.Stdout)
}

func formatSize(bytes int64) string {
	value, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for value >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + " " + units[0]
}

func formatAge(age time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case age < time.Minute:
		return fmt.Sprintf("%ds ago", max(age, 0)/time.Second)
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", age/time.Minute)
	case age < 2*day:
		return fmt.Sprintf("%dh ago", age/time.Hour)
	}
	return fmt.Sprintf("%dd ago", age/day)
}

func ago(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return formatAge(time.Since(t))
}

func formatTime(t *time.Time) string {
	if t == nil || t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

// printLine writes one line of data.
func printLine(line string) error {
	_, err := fmt.Println(line)
	return err
}

// only returns text if it is known.
func only(known bool, text string) string {
	if known {
		return text
	}
	return ""
}
