package mask

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// format is one shape of key.
type format struct {
	// clues are in lower case. A line that has none is spared the pattern.
	clues []string
	// pattern has the key as its first group.
	pattern func() *regexp.Regexp
	// program is the pattern's, for text that has not ended.
	program func() *syntax.Prog
	// block says that the key may go on over several lines.
	block bool
	// guess says that the pattern also fits ordinary source code.
	guess bool
}

func shape(clues, pattern string) format {
	return format{
		clues:   strings.Fields(clues),
		pattern: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) }),
		program: sync.OnceValue(func() *syntax.Prog { return mustCompile(pattern) }),
	}
}

func block(clues, pattern string) format {
	f := shape(clues, pattern)
	f.block = true
	return f
}

func guess(pattern string) format {
	f := shape(secretClues, pattern)
	f.guess = true
	return f
}

const (
	colour = `\x1b\[[0-9;]*[mK]`
	// start keeps a short prefix from matching within a word, and lets it follow an escape.
	start = `(?:^|\\[nrt]|%[0-9A-Fa-f]{2}|` + colour + `|[^A-Za-z0-9])`
	// value stops at a shell's syntax, so that a mask hides no command.
	value = `[^\s\x00\x1b"'\x60$;&|<>()\\]`
	// assigned lies between a name and its value, in a shell, a header, JSON or YAML.
	assigned = `\\?["']?[ \t]*[=:][ \t]*\\?["']?`
	// next lies between a flag and its value.
	next = `(?:[ \t]+|[=\x00])["']?`

	secretClues = "passw secret token apikey sskey tkey ekey _key -key"
	secretName  = `(?:password|passwd|secret|token|(?:api|access|secret|account|private)[_-]?key)`
	keyLabel    = `[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
	lineBreak   = `(?:\s|\\[nr])*`
	// A block that lacks its end is masked as far as it looks like one.
	blockRest = `(?:` + lineBreak + `(?:(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.:/@-]*|[A-Za-z0-9+/=]{16,}))*` +
		`(?:(?:` + lineBreak + `[A-Za-z0-9+/=]+){0,2}` + lineBreak + `-----END ` + keyLabel + `)?`
	colours = `(?:` + colour + `)*`
)

// torn is what may be left of a key whose start was lost: the rest of a line, and of a block.
var torn = block("", `^([^\r\n\x1b]*`+blockRest+`)`)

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
	block("-----begin", `(-----BEGIN `+keyLabel+blockRest+`)`),

	// Secrets that are known by their place.
	shape("://", `://[^\s\x00/:"']*:([^\s\x00\x1b/"'\x60]+)@`),
	shape("authorization", `(?i)authorization`+assigned+`(?:[a-z][\w-]{0,19}[ \t]+["']?)?(`+value+`{8,})`),
	shape("bearer", `(?i)\bbearer[ .]([\w.~+/=-]{20,})`),
	shape("curl", `curl\b[^\r\n;&|]*?[ \t\x00](?:-u|--user)`+next+`[^\s\x00:]*:(`+value+`+)`),
	shape(secretClues, `(?:PASSWORD|PASSWD|SECRET|TOKEN|(?:API|ACCESS|SECRET|ACCOUNT|PRIVATE)_?KEY)=["']?(`+value+`{6,})`),
	guess(`(?i)` + secretName + colours + `(?:\\?["']` + colours + `[ \t]*:[ \t]*|[ \t]*=[ \t]*)` + colours + `\\?["']?(` + value + `{6,})`),
	guess(`(?i)` + secretName + `:[ \t]*` + colours + `\\?["']?(` + value + `{16,})`),
	guess(`(?i)--[a-z-]*` + secretName + next + `([\w+/]` + value + `{5,})`),
}
