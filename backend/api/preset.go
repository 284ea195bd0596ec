package api

import "time"

// AgentStatus is what the coding agent in a sandbox is doing.
type AgentStatus string

// The statuses of a coding agent.
const (
	AgentWorking AgentStatus = "working"
	// AgentWaiting is at its prompt, or held by an approval.
	AgentWaiting  AgentStatus = "waiting"
	AgentFinished AgentStatus = "finished"
)

// The events about a coding agent's status.
const (
	EventAgentWorking  = "agent.working"
	EventAgentWaiting  = "agent.waiting"
	EventAgentFinished = "agent.finished"
)

// CodeKeyNeeded says that none of a coding agent's keys is stored and usable.
const CodeKeyNeeded Code = "key_needed"

// Preset is a coding agent that Draftbox knows how to run.
type Preset struct {
	Name   string      `json:"name" example:"claude"`
	Title  string      `json:"title" example:"Claude Code"`
	Keys   []PresetKey `json:"keys" doc:"The secrets that it can work with, the preferred one first."`
	SignIn bool        `json:"sign_in" doc:"It can use a subscription, after one sign-in."`
}

// PresetKey is a secret that a coding agent can use.
type PresetKey struct {
	Secret string   `json:"secret"`
	Hosts  []string `json:"hosts"`
	Set    bool     `json:"set" doc:"It is stored and usable."`
	SignIn bool     `json:"sign_in,omitempty" doc:"A sign-in sets it."`
}

// StartAgent runs a coding agent in a new sandbox.
type StartAgent struct {
	Preset  string        `json:"preset"`
	Sandbox CreateSandbox `json:"sandbox,omitzero" required:"false"`
	ResumeAgent
}

// ResumeAgent runs the coding agent of a sandbox again, with its history.
type ResumeAgent struct {
	Args  []Text `json:"args,omitempty" maxItems:"256" doc:"They follow the preset's."`
	Env   []Text `json:"env,omitempty" maxItems:"64" doc:"NAME=value for this run, such as the terminal's TERM."`
	Rows  uint16 `json:"rows,omitempty"`
	Cols  uint16 `json:"cols,omitempty"`
	Pipes bool   `json:"pipes,omitempty" doc:"Give it no terminal. The caller then opens the stream as the run's owner, and the run ends if it hangs up."`
	Stdin bool   `json:"stdin,omitempty" doc:"With pipes: keep the input open for the stream."`
}

// CodingAgent is what a sandbox was made for.
type CodingAgent struct {
	Preset string      `json:"preset"`
	Status AgentStatus `json:"status" enum:"working,waiting,finished"`
	Since  time.Time   `json:"since"`
	Run    string      `json:"run,omitempty" doc:"The id of its latest run."`
}

// CodeSignedOut says that a subscription's provider wants another sign-in.
const CodeSignedOut Code = "signed_out"

// PresetSignIn is a sign-in to a coding agent's subscription that waits for the user.
type PresetSignIn struct {
	URL   string `json:"url" doc:"For the user's browser."`
	Paste bool   `json:"paste" doc:"The page ends by showing a code, which the user brings back."`
}

// FinishSignIn completes a [PresetSignIn]. Without a code it waits for the browser.
type FinishSignIn struct {
	Code Text `json:"code,omitempty" doc:"The code, or the address at which the browser ended."`
}
