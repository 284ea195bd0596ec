package mask

import "slices"

// Likely is [Text] for a file that must go on working. It spares words such as
// your-key-here, and in source code all that is only guessed from a name.
func Likely(text string, code bool) string {
	list := slices.DeleteFunc(suspects(text), func(s suspect) bool { return code && s.guess })
	keys := slices.DeleteFunc(find(text, list, false), func(key Span) bool { return !mixed(text[key.Start:key.End]) })
	var out []byte
	done := 0
	for _, key := range merged(keys) {
		out, done = append(append(out, text[done:key.Start]...), Mark...), key.End
	}
	return string(out) + text[done:]
}
