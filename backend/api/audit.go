package api

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// AuditFormat is the version of an [AuditEntry], and of an export.
const AuditFormat = 1

// The types of an [AuditEntry] that no [Event] has.
const (
	AuditTokenCreated   = "token.created"
	AuditTokenRevoked   = "token.revoked"
	AuditTokenRefused   = "token.refused"
	AuditSignInCreated  = "signin.created"
	AuditSignedIn       = "signin.redeemed"
	AuditSignInRefused  = "signin.refused"
	AuditTrusted        = "project.trusted"
	AuditDistrusted     = "project.distrusted"
	AuditProfileSaved   = "profile.saved"
	AuditProfileDeleted = "profile.deleted"
	// AuditSkipped counts the entries, of the type in its Detail, that came too fast.
	AuditSkipped = "audit.skipped"
	// AuditBroken keeps on record that the log did not match its anchor.
	AuditBroken = "audit.broken"
)

// Who acts, besides the owner and the holders of tokens.
const (
	BySandbox = "sandbox"
	ByManager = "manager"
	// ByStranger has no valid token.
	ByStranger = "stranger"
)

// The forms of an export.
const (
	ExportLines  = "jsonl"
	ExportReport = "report"
)

// AuditEntry is one entry of the audit log. Known keys in it are masked.
type AuditEntry struct {
	Format int       `json:"v" doc:"The version of this format."`
	Seq    int64     `json:"seq"`
	Time   time.Time `json:"time"`
	Type   string    `json:"type" doc:"That of an event, or one of the log's own."`
	By     string    `json:"by" doc:"owner, the id of a token, sandbox, manager or stranger."`
	Role   Role      `json:"role,omitempty" enum:"owner,agent,viewer"`
	Name   string    `json:"name,omitempty" doc:"The token's name."`

	SandboxID string `json:"sandbox_id,omitempty"`
	Sandbox   string `json:"sandbox,omitempty"`
	Project   Text   `json:"project,omitempty"`
	Run       string `json:"run,omitempty"`
	Command   []Text `json:"command,omitempty"`
	ExitCode  *int   `json:"exit_code,omitempty"`
	Reason    string `json:"reason,omitempty" doc:"Why a run ended."`
	Approval  string `json:"approval,omitempty"`
	Count     int    `json:"count,omitempty"`
	Paths     []Text `json:"paths,omitempty" doc:"The first 20."`
	Detail    Text   `json:"detail,omitempty"`
	TraceID   string `json:"trace_id,omitempty" doc:"That of the MCP call, or of the run."`

	Prev string `json:"prev" doc:"The hash of the entry before. The first has none."`
	Hash string `json:"hash,omitempty" doc:"SHA-256 of the entry's JSON, as it is exported, without this member."`
}

// Who names the one who acted, on one line that is safe to print.
func (e AuditEntry) Who() string {
	if e.Role == "" || e.By == string(e.Role) {
		return printable(e.By)
	}
	return printable(strings.TrimSpace(string(e.Role)+" "+e.Name) + " (" + e.By + ")")
}

// What tells the particulars, on one line that is safe to print.
func (e AuditEntry) What() string {
	var parts []string
	add := func(part string) {
		if part != "" {
			parts = append(parts, part)
		}
	}
	add(printable(e.Run))
	add(words(e.Command))
	if e.ExitCode != nil {
		add(fmt.Sprintf("exit %d (%s)", *e.ExitCode, printable(e.Reason)))
	}
	add(printable(e.Approval))
	add(printable(string(e.Detail)))
	if e.Count > 0 {
		add(strconv.Itoa(e.Count) + " in all")
	}
	add(words(e.Paths))
	add(printable(e.TraceID))
	if e.Sandbox == "" || e.Type == EventSandboxCreated {
		add(printable(string(e.Project)))
	}
	return strings.Join(parts, "  ")
}

// Line is the entry as a report shows it.
func (e AuditEntry) Line() string {
	return strings.TrimRight(fmt.Sprintf("%6d  %s  %-18s %-10s %-16s %s",
		e.Seq, e.Time.UTC().Format(time.DateTime), printable(e.Type), e.Who(), printable(e.Sandbox), e.What()), " ")
}

// printable quotes text that could drive a terminal, or pass for another line.
func printable(s string) string {
	if !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}

// words shows a list with the bounds of its words.
func words(list []Text) string {
	shown := Strings(list)
	for i, word := range shown {
		if shown[i] = printable(word); word == "" || strings.ContainsAny(word, ` "'\`) {
			shown[i] = strconv.Quote(word)
		}
	}
	return strings.Join(shown, " ")
}
