package api

// AuditRetentionSet is the type of the [AuditEntry] for a change of the [Retention].
const AuditRetentionSet = "retention.set"

// Retention says how much of the past is kept. Drafts and the audit log are not subject to it.
type Retention struct {
	RunAgeSeconds    int64 `json:"run_age_seconds" doc:"A run and its output go this long after its end."`
	Runs             int   `json:"runs" doc:"How many runs each sandbox keeps."`
	Events           int   `json:"events" doc:"How many events are kept in all."`
	SampleAgeSeconds int64 `json:"sample_age_seconds" doc:"How far back a sandbox's samples go."`
}

// SetRetention changes what it names.
type SetRetention struct {
	RunAge    string `json:"run_age,omitempty" example:"7d" doc:"At least 1m."`
	Runs      *int   `json:"runs,omitempty" doc:"From 1 to 100,000."`
	Events    *int   `json:"events,omitempty" doc:"From 1 to 10,000,000."`
	SampleAge string `json:"sample_age,omitempty" example:"30m" doc:"From 5m to 1h."`
}
