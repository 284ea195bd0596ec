package audit

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// What an entry keeps of a command line or of its paths, and of any other text.
const (
	maxList = 16 << 10
	maxText = 4 << 10
	// overlap is masked along with what is kept, so that no cut halves a key.
	overlap = 8 << 10
)

// tidy dates an entry, masks it and bounds its size.
func tidy(e api.AuditEntry) api.AuditEntry {
	if e.Time.IsZero() {
		e.Time = time.Now().UTC()
	}
	e.Name, e.Sandbox, e.Project, e.Detail = tidyText(e.Name), tidyText(e.Sandbox), tidyText(e.Project), tidyText(e.Detail)
	e.Command, e.Paths = tidyList(e.Command), tidyList(e.Paths)
	return e
}

func tidyText[T ~string](text T) T {
	masked := mask.Text(string(text[:min(len(text), maxText+overlap)]))
	if len(masked) <= maxText && len(text) <= maxText+overlap {
		return T(masked)
	}
	return T(masked[:min(len(masked), maxText)] + cutNote(len(text)))
}

func tidyList(list []api.Text) []api.Text {
	seen, size := head(api.Strings(list), maxList+overlap)
	kept, masked := head(mask.Args(seen), maxList)
	if size > maxList+overlap || masked > maxList {
		kept = append(kept, cutNote(size))
	}
	return api.Texts(kept)
}

// head returns the words that fit in so many bytes, the last perhaps in part, and the size of all.
func head(words []string, limit int) (kept []string, size int) {
	for _, word := range words {
		if size < limit {
			kept = append(kept, word[:min(len(word), limit-size)])
		}
		size += len(word) + 1
	}
	return kept, size
}

func cutNote(size int) string { return fmt.Sprintf("[cut from %d bytes]", size) }

// misleads reports whether a character can drive a terminal or reorder a line.
func misleads(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// encode returns a record that is safe to print as it is, since an export cannot change its bytes.
func encode(e api.AuditEntry) ([]byte, error) {
	record, err := json.Marshal(e)
	if !bytes.ContainsFunc(record, misleads) {
		return record, err
	}
	var escaped []byte
	for _, r := range string(record) {
		if misleads(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped, err
}

// decode returns a row's entry, or one that says that there is none.
func decode(row db.Audit) (e api.AuditEntry, ok bool) {
	ok = utf8.Valid(row.Record) && !bytes.ContainsFunc(row.Record, misleads) && bytes.HasSuffix(row.Record, []byte("}")) &&
		json.Unmarshal(row.Record, &e) == nil
	if !ok {
		e = api.AuditEntry{Format: api.AuditFormat, Type: api.AuditBroken, By: api.ByStranger, Detail: "this entry cannot be read"}
	}
	e.Seq, e.Hash = row.Seq, hashOf(row)
	return e, ok
}

// hashOf bounds what may have been put in the place of a hash.
func hashOf(row db.Audit) string { return hex.EncodeToString(row.Hash[:min(len(row.Hash), 33)]) }
