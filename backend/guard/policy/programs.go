package policy

import (
	"slices"
	"strings"
)

type set map[string]bool

func setOf(names string) set {
	s := set{}
	for name := range strings.FieldsSeq(names) {
		s[name] = true
	}
	return s
}

const shellNames = "sh bash dash ash zsh ksh mksh"

var (
	shells = setOf(shellNames)
	// interpreters run the script, module or tool that their first operand names.
	interpreters = setOf(shellNames + " node nodejs bun perl ruby php busybox npx bunx uvx python python2 python3 " +
		"python3.8 python3.9 python3.10 python3.11 python3.12 python3.13 python3.14 python3.15")
	interpreterValues = setOf("-W -X -r -o -O -I -p --require --import --loader --package --from --with")

	// aliases are the other names under which a tool starts.
	aliases = map[string]string{
		"npm-cli.js": "npm", "yarn.js": "yarn", "yarnpkg": "yarn", "pnpm.cjs": "pnpm", "pnpm.js": "pnpm",
		"gradlew": "gradle", "mvnw": "mvn", "pip3": "pip",
	}
	// takesTargets are the tools that do each operand in turn, as in `mvn clean deploy`.
	takesTargets = setOf("make mvn gradle sbt rake")
	// hasSubcommands are the tools whose name alone is too wide a grant.
	hasSubcommands = setOf("git gh glab hg jj svn npm pnpm yarn bun deno npx pip pip3 uv poetry go cargo rustup gem bundle " +
		"dotnet docker podman kubectl helm terraform apt apt-get brew")
	// longOptions are the tools in which -name is one option, and not four.
	longOptions = setOf("find go java javac gcc g++ clang terraform tofu")

	// gitValues are git's own options that take the next word. Its others take none.
	gitValues = setOf("-C -c --git-dir --work-tree --namespace --config-env --attr-source")
	// gitHarmless may come before an allowed subcommand: none names a program to run.
	gitHarmless = setOf("-C -P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects")

	harmlessBuiltins = setOf(": true false echo printf test [ cd pushd popd dirs pwd set shopt unset shift read getopts " +
		"export readonly local declare typeset let exit return break continue wait jobs type umask ulimit times")

	steeringVariables = setOf("PATH CDPATH IFS ENV BASH_ENV SHELLOPTS BASHOPTS PS4 PROMPT_COMMAND ZDOTDIR SHELL HOME " +
		"PAGER MANPAGER EDITOR VISUAL LESSOPEN LESSCLOSE SSH_ASKPASS GCONV_PATH RIPGREP_CONFIG_PATH " +
		"NODE_OPTIONS NODE_PATH PYTHONPATH PYTHONHOME PYTHONSTARTUP PERL5OPT PERL5LIB PERLLIB RUBYOPT RUBYLIB " +
		"JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS CLASSPATH GOFLAGS RUSTC RUSTC_WRAPPER MAKEFLAGS MAKEFILES CC CXX")
	steeringPrefixes = []string{"LD_", "DYLD_", "GIT_", "BASH_FUNC_", "XDG_CONFIG_", "npm_config_", "NPM_CONFIG_"}
)

// steers reports whether a variable can change which code a command runs.
func steers(name string) bool {
	return steeringVariables[name] || slices.ContainsFunc(steeringPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
