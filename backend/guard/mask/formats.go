package mask

import (
	"regexp"
	"strings"
	"sync"
)

// format is one shape of key.
type format struct {
	// clues are in lower case. Text that has none is spared the pattern.
	clues []string
	// pattern has the key as its first group.
	pattern func() *regexp.Regexp
}

func shape(clues, pattern string) format {
	return format{strings.Fields(clues), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

const (
	// start keeps a short prefix from matching within a word, and lets it follow an escape.
	start = `(?:^|\\[nrt]|%[0-9A-Fa-f]{2}|[^A-Za-z0-9])`
	// value stops at a shell's syntax, so that a mask hides no command.
	value = `[^\s\x00"'\x60$;&|<>()\\]`
	// assigned lies between a name and its value, in a shell, a header, JSON or YAML.
	assigned = `\\?["']?[ \t]*[=:][ \t]*\\?["']?`
	// next lies between a flag and its value.
	next = `(?:[ \t]+|[=\x00])["']?`

	secretName = `(?:password|passwd|secret|token|(?:api|access|secret|account|private)[_-]?key)`
	keyLabel   = `[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
	lineBreak  = `(?:\s|\\[nr])*`
)

var formats = []format{
	shape("dbx_", `(dbx_[A-Z2-7]{26,})`),
	shape("#signin=", `#signin=([A-Z2-7]{26,})`),

	// Clouds: AWS, Google, DigitalOcean, Vault, Tailscale and Stripe.
	shape("akia asia", start+`(A[KS]IA[A-Z0-9]{16})\b`),
	shape("aiza ya29. gocspx-", `(AIza[\w-]{35,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,})`),
	shape("_v1_", `(do[opr]_v1_[0-9a-f]{64})`),
	shape("hvs. hvb. tskey-", start+`((?:hv[sb]\.|tskey-)[\w-]{24,})`),
	shape("k_live_ k_test_ whsec_", start+`((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,})`),

	// Code and packages: GitHub, GitLab, Atlassian, npm, PyPI and Docker.
	shape("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,})`),
	shape("glpat- gldt- glrt- glptt- glcbt-", `(gl(?:pat|dt|rt|ptt|cbt)-[\w-]{20,}(?:\.\w+)*)`),
	shape("atatt atbb", `(AT(?:ATT|BB)[\w=-]{28,})`),
	shape("npm_ pypi-age dckr_pat_", `(npm_[A-Za-z0-9]{36,}|pypi-AgE[\w-]{20,}|dckr_pat_[\w-]{20,})`),

	// Chat and mail: Slack, Discord, Telegram and SendGrid.
	shape("xox xapp-", `((?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,})`),
	shape("hooks.slack.com/ /api/webhooks/", `(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})`),
	shape(":aa", `(?:bot|`+start+`)(\d{8,12}:AA[\w-]{30,})`),
	shape("sg.", start+`(SG\.[\w-]{16,}\.[\w-]{16,})`),

	// Models: Anthropic, OpenAI and those who copy its format, Hugging Face, Groq, xAI, Replicate and Perplexity.
	shape("sk-", start+`(sk-[\w-]{20,})`),
	shape("hf_ gsk_ xai- r8_ pplx-", start+`((?:hf_|gsk_|xai-|r8_|pplx-)[A-Za-z0-9]{30,})`),

	shape("eyj", `(eyJ[\w-]{8,}\.[\w-]{2,}\.[\w.-]*)`),
	shape("age-secret-key-", `(AGE-SECRET-KEY-1[A-Z0-9]{50,})`),
	// A block that lacks its end is masked as far as it looks like one.
	shape("-----begin", `(-----BEGIN `+keyLabel+
		`(?:`+lineBreak+`(?:(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.:/@-]*|[A-Za-z0-9+/=]{16,}))*`+
		`(?:(?:`+lineBreak+`[A-Za-z0-9+/=]+){0,2}`+lineBreak+`-----END `+keyLabel+`)?)`),

	// Secrets that are known by their place.
	shape("://", `://[^\s\x00/:"']*:([^\s\x00/"'\x60]+)@`),
	shape("authorization", `(?i)authorization`+assigned+`(?:[a-z][\w-]{0,19}[ \t]+["']?)?(`+value+`{8,})`),
	shape("bearer", `(?i)\bbearer[ .]([\w.~+/=-]{20,})`),
	shape("curl", `curl\b[^\n;&|]*?[ \t\x00](?:-u|--user)`+next+`[^\s\x00:]*:(`+value+`+)`),
	shape("passw secret token key", `(?i)`+secretName+`(?:\\?["'][ \t]*:[ \t]*|[ \t]*=[ \t]*)\\?["']?(`+value+`{6,})`),
	shape("passw secret token key", `(?i)`+secretName+`:[ \t]*\\?["']?(`+value+`{16,})`),
	shape("passw secret token key", `(?i)--[a-z-]*`+secretName+next+`([\w+/]`+value+`{5,})`),
}
