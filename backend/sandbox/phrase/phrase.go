// Package phrase words the counts and the lists in messages.
package phrase

import (
	"fmt"
	"strings"
)

const shown = 5

// Count puts a number before a noun whose plural ends in s.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// All names each of a list, quoted, since it may be anyone's text.
func All[T ~string](list []T) string {
	quoted := make([]string, len(list))
	for i, item := range list {
		quoted[i] = fmt.Sprintf("%.300q", item)
	}
	return strings.Join(quoted, ", ")
}

// SomeOf names the first few of a list, and counts the rest.
func SomeOf[T ~string](list []T) string { return FirstOf(list, len(list)) }

// FirstOf is [SomeOf] for the start of a list that has total items.
func FirstOf[T ~string](list []T, total int) string {
	if list = list[:min(len(list), shown)]; total > len(list) {
		return fmt.Sprintf("%s and %d more", All(list), total-len(list))
	}
	return All(list)
}
