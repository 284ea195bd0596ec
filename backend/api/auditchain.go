package api

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	maxFaults = 20
	// maxAuditLine is well over the largest entry.
	maxAuditLine = 1 << 20
	hashMember   = `,"hash":"`
	endStart     = `{"type":"audit.end",`
)

// AuditVerdict is what a check of the audit log found.
type AuditVerdict struct {
	OK      bool         `json:"ok"`
	Entries int64        `json:"entries" doc:"How many were read."`
	Last    int64        `json:"last" doc:"The number of the last entry."`
	Hash    string       `json:"hash" doc:"The hash of the last entry, which vouches for all before it."`
	Faults  []AuditFault `json:"faults" doc:"The first 20, in order."`
	Newer   bool         `json:"newer,omitempty" doc:"A newer Draftbox wrote some entries, and this one cannot check them."`
}

// AuditFault is a place where the audit log is not as it was written.
type AuditFault struct {
	Seq     int64  `json:"seq" doc:"The first entry that it concerns."`
	Message string `json:"message"`
}

// AuditChain checks entries in their order. It is here so that a client can
// check an export with no manager. The zero value expects the first entry.
type AuditChain struct {
	verdict AuditVerdict
	// doubted is set while the last entry is known to be bad.
	doubted bool
}

// AuditHash returns the hash of an entry's record.
func AuditHash(record []byte) string {
	sum := sha256.Sum256(record)
	return hex.EncodeToString(sum[:])
}

func (c *AuditChain) fault(seq int64, format string, args ...any) {
	if len(c.verdict.Faults) < maxFaults {
		c.verdict.Faults = append(c.verdict.Faults, AuditFault{seq, fmt.Sprintf(format, args...)})
	}
}

func (c *AuditChain) missing(last int64, how string) {
	if first := c.verdict.Last + 1; first == last {
		c.fault(first, "entry %d is missing: %s", first, how)
	} else {
		c.fault(first, "entries %d to %d are missing: %s", first, last, how)
	}
}

// Add checks the next entry. Seq is the number that it is kept under, or 0 if it has only its own.
func (c *AuditChain) Add(seq int64, record []byte, hash string) {
	var e AuditEntry
	whole := AuditHash(record) == hash && json.Unmarshal(record, &e) == nil
	v := &c.verdict
	seq = cmp.Or(seq, e.Seq, v.Last+1)
	v.Entries++
	if seq <= v.Last {
		c.fault(v.Last, "entry %d is out of order: it comes after entry %d", seq, v.Last)
		return
	}
	follows, doubted := seq == v.Last+1, !whole || e.Seq != seq
	if !follows {
		c.missing(seq-1, "removed, or moved")
	}
	switch {
	case !whole:
		c.fault(seq, "entry %d was edited", seq)
	case e.Seq != seq:
		c.fault(seq, "entry %d is out of order: entry %d is in its place", seq, e.Seq)
	case e.Format != AuditFormat:
		v.Newer = v.Newer || e.Format > AuditFormat
		c.fault(seq, "entry %d is in format %d, and this Draftbox knows only %d", seq, e.Format, AuditFormat)
	case follows && !c.doubted && e.Prev != v.Hash:
		c.fault(max(v.Last, 1), "entry %d was replaced: it is not the one that the next follows", max(v.Last, 1))
	case e.Type == AuditBroken:
		c.fault(seq, "entry %d records that %s", seq, printable(string(e.Detail)))
	}
	v.Last, v.Hash, c.doubted = seq, hash, doubted
}

// End gives the verdict on a log that should end with that entry.
func (c *AuditChain) End(last int64, hash string) AuditVerdict {
	switch v := c.verdict; {
	case v.Last < last:
		c.missing(last, "the log was cut off")
	case v.Last > last:
		c.fault(last+1, "what follows entry %d was added by something else", last)
	case v.Hash != hash && !c.doubted:
		c.fault(last, "entry %d was replaced, and perhaps those before it", last)
	}
	v := c.verdict
	v.OK, v.Faults = len(v.Faults) == 0, append([]AuditFault{}, v.Faults...)
	slices.SortStableFunc(v.Faults, func(a, b AuditFault) int { return cmp.Compare(a.Seq, b.Seq) })
	return v
}

// AuditLine is an entry in an export: its record, with the hash as one more member.
func AuditLine(record []byte, hash string) string {
	return string(bytes.TrimSuffix(record, []byte("}"))) + hashMember + hash + "\"}\n"
}

// AuditEndLine closes an export, so that one that was cut off is known.
func AuditEndLine(last int64, hash string) string {
	return fmt.Sprintf("%s\"v\":%d,\"last\":%d,\"last_hash\":%q}\n", endStart, AuditFormat, last, hash)
}

// VerifyExport checks an export in JSON Lines against itself.
func VerifyExport(export io.Reader) (AuditVerdict, error) {
	var chain AuditChain
	var end struct {
		Last *int64 `json:"last"`
		Hash string `json:"last_hash"`
	}
	notOne := Errorf(CodeInvalidRequest, "this is not an export of the audit log in JSON Lines").Hintf("Make one with `draftbox audit export > FILE`.")
	lines := bufio.NewScanner(export)
	lines.Buffer(nil, maxAuditLine)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		switch at := bytes.LastIndex(line, []byte(hashMember)); {
		case len(line) == 0:
		case end.Last == nil && bytes.HasPrefix(line, []byte(endStart)) && json.Unmarshal(line, &end) == nil:
		case at >= 0 && bytes.HasSuffix(line[at+len(hashMember):], []byte(`"}`)):
			chain.Add(0, append(line[:at:at], '}'), string(line[at+len(hashMember):len(line)-2]))
		case chain.verdict.Entries == 0 && line[0] != '{':
			return AuditVerdict{}, notOne
		default:
			chain.Add(0, line, "")
		}
	}
	switch err, v := lines.Err(), chain.verdict; {
	case errors.Is(err, bufio.ErrTooLong):
		return AuditVerdict{}, notOne
	case err != nil:
		return AuditVerdict{}, err
	case end.Last == nil:
		chain.fault(v.Last+1, "the export was cut off after entry %d: it lacks its last line", v.Last)
		return chain.End(v.Last, v.Hash), nil
	}
	return chain.End(*end.Last, end.Hash), nil
}

// Summary is the verdict in words, with a line for each fault.
func (v AuditVerdict) Summary() string {
	switch {
	case v.OK && v.Entries == 0:
		return "ok: the log is empty"
	case v.OK:
		return fmt.Sprintf("ok: entries 1 to %d are intact, and the last has the hash %s", v.Last, v.Hash)
	}
	text := "the log is not as it was written"
	if v.Newer {
		text = "the log cannot be checked"
	}
	for _, fault := range v.Faults {
		text += "\n  " + fault.Message
	}
	return text
}
