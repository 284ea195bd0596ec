package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/backend/store"
)

// How many entries of one type a sandbox, or those without a token, may cause in a minute.
const (
	sandboxEntries  = 1000
	strangerEntries = 10
)

// audit records what has no event, without waiting for the database. By is a
// caller's id, or "" for the sandbox itself.
func (s *Service) audit(r record, kind, by, detail string) {
	e := api.AuditEntry{Type: kind, SandboxID: r.ID, Sandbox: r.Name, Project: api.Text(r.Project), Detail: api.Text(detail)}
	s.auditLog.Note(s.doneBy(e, cmp.Or(by, api.BySandbox), nil), sandboxEntries)
}

// auditEvent gives an event its entry. Run is nil unless it started or ended.
func (s *Service) auditEvent(tx store.Tx, about auth.Target, event api.Event, run *api.Run) error {
	e := api.AuditEntry{
		Time: event.Time, Type: event.Type, SandboxID: event.SandboxID, Sandbox: event.Sandbox, Project: api.Text(about.Project),
		Run: event.Run, Approval: event.Approval, Count: event.Count, Paths: event.Paths, Detail: api.Text(event.Detail),
	}
	if run != nil {
		e.Command, e.ExitCode, e.Reason, e.TraceID = run.Command, run.ExitCode, run.Reason, run.TraceID
		if len(run.Command) == 0 {
			e.Detail = "the user's shell"
		}
	}
	by := cmp.Or(event.By, api.ByManager)
	if event.By == "" && (event.Type == api.EventBlocked || event.Type == api.EventToolInvoked) {
		by = api.BySandbox
	}
	return s.auditLog.Append(tx, s.doneBy(e, by, event.As))
}

// doneBy says who acted. Without as, a token's role and name are looked up.
func (s *Service) doneBy(e api.AuditEntry, by string, as *api.Holder) api.AuditEntry {
	switch e.By = by; {
	case as != nil:
		e.Role, e.Name = as.Role, as.Name
	case by == auth.Owner.ID:
		e.Role = api.Owner
	case by != api.BySandbox && by != api.ByManager:
		for _, token := range s.Tokens.Valid() {
			if token.ID == by {
				e.Role, e.Name = token.Role, token.Name
			}
		}
	}
	return e
}

// auditAccess records at once a change to who may do what.
func (s *Service) auditAccess(caller auth.Caller, kind, detail string) {
	s.auditLog.Note(s.doneBy(api.AuditEntry{Type: kind, Detail: api.Text(detail)}, caller.ID, caller.Holder), math.MaxInt)
	s.warn("write the audit log", s.auditLog.Flush())
}

func (s *Service) auditTrust(tx store.Tx, caller auth.Caller, kind, project, digest string) error {
	return s.auditLog.Append(tx, s.doneBy(api.AuditEntry{Type: kind, Project: api.Text(project), Detail: api.Text(digest)}, caller.ID, caller.Holder))
}

// NoteRefusal records a token or a sign-in that did not work.
func (s *Service) NoteRefusal(kind, detail string) {
	s.metrics.FailedSignIn(kind)
	s.auditLog.Note(api.AuditEntry{Type: kind, By: api.ByStranger, Detail: api.Text(detail)}, strangerEntries)
}

// describeToken leaves out the secret.
func describeToken(t api.Token) string {
	parts := []string{t.ID, "role " + string(t.Role)}
	if t.Name != "" {
		parts = append(parts, fmt.Sprintf("named %q", t.Name))
	}
	if t.Ceiling != "" {
		parts = append(parts, "ceiling "+t.Ceiling)
	}
	if t.RatePerMinute != 0 {
		parts = append(parts, phrase.Count(t.RatePerMinute, "request")+" a minute")
	}
	if t.ExpiresAt != nil {
		parts = append(parts, "until "+t.ExpiresAt.Format(time.RFC3339))
	}
	if len(t.Projects) > 0 {
		parts = append(parts, "for "+phrase.All(t.Projects))
	}
	return strings.Join(parts, ", ")
}

// Audit returns the last entries before a number, newest first. The sandbox, if one is named, may be gone.
func (s *Service) Audit(ctx context.Context, caller auth.Caller, name string, before int64, limit int) ([]api.AuditEntry, error) {
	if err := caller.May(auth.Administer); err != nil {
		return nil, err
	}
	entries, err := s.auditLog.List(ctx, name, before, limit)
	if err == nil && len(entries) == 0 && name != "" && before == 0 {
		_, err = s.find(caller, auth.Look, name)
	}
	return entries, err
}

// VerifyAudit checks that the audit log is as it was written.
func (s *Service) VerifyAudit(ctx context.Context, caller auth.Caller) (api.AuditVerdict, error) {
	if err := caller.May(auth.Administer); err != nil {
		return api.AuditVerdict{}, err
	}
	return s.auditLog.Verify(ctx)
}

// ExportAudit returns what writes the whole audit log.
func (s *Service) ExportAudit(ctx context.Context, caller auth.Caller, format string) (func(io.Writer) error, error) {
	if err := caller.May(auth.Administer); err != nil {
		return nil, err
	}
	return s.auditLog.Export(ctx, format == api.ExportReport)
}

// toolEntries bounds the entries about one sandbox's tool calls in a minute.
const toolEntries = 20_000

// NoteCall records a call of a tool under the caller's trace id. Sandbox, run and path may be "".
func (s *Service) NoteCall(caller auth.Caller, sandbox, run, path, detail string) {
	e := api.AuditEntry{Type: api.AuditToolCalled, TraceID: caller.Trace, Run: run, Detail: api.Text(detail)}
	if b, err := s.find(caller, auth.Look, sandbox); err == nil {
		r := b.row()
		e.SandboxID, e.Sandbox, e.Project = r.ID, r.Name, api.Text(r.Project)
	}
	if path != "" {
		e.Paths = []api.Text{api.Text(path)}
	}
	s.auditLog.Note(s.doneBy(e, caller.ID, caller.Holder), toolEntries)
}
