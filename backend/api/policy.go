package api

// PolicyTest names a command or a connection, and the rules to put it to.
type PolicyTest struct {
	Command   []Text `json:"command,omitempty" maxItems:"10000" doc:"An argv, or one string for a shell."`
	Connect   string `json:"connect,omitempty" maxLength:"300" example:"example.com:443" doc:"HOST:PORT, in place of a command. Nothing is looked up or dialled."`
	Sandbox   string `json:"sandbox,omitempty" doc:"Use this sandbox's rules and grants. Otherwise they are those that a new one would get."`
	Profile   Text   `json:"profile,omitempty" doc:"A name, or for the owner the absolute path of a file."`
	Project   Text   `json:"project,omitempty"`
	CallerDir Text   `json:"caller_dir,omitempty" doc:"The caller's folder on the host, in whose match the command would start."`
}

// PolicyDecision explains what would become of an action.
type PolicyDecision struct {
	Decision string   `json:"decision" enum:"allow,ask,deny"`
	Rule     string   `json:"rule" doc:"The rule that fired."`
	Why      string   `json:"why"`
	Action   Text     `json:"action" doc:"The part of the action that it fired on."`
	Grants   []string `json:"grants" doc:"What would let it through without a question."`
	Profile  string   `json:"profile"`
}
