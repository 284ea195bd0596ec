package caution

// rule flags the files that match a pattern, which is in lower case.
type rule struct {
	why      string
	patterns []pattern
	// when, if set, looks at the content.
	when func(Change) bool
}

const (
	whyCI       = "CI runs this, with its secrets"
	whyPackages = "a package manager or build tool runs this"
	whyScripts  = "this changes scripts, or what runs at install"
	whyTasks    = "make or a task runner runs this"
	whyEditor   = "an editor runs what this names"
	whyDev      = "a development environment runs what this names"
	whyShell    = "a shell acts on this when you enter the folder"
	whyHooks    = "git runs this as a hook"
	whyGit      = "git acts on this, and may run or fetch what it names"
	whyAgent    = "agents follow this, or run what it names"
	whyDraftbox = "this sets the rules of the project's sandboxes"
)

var rules = []rule{
	{why: whyCI, patterns: patterns(`
		.github/workflows/ .github/actions/ action.yml action.yaml .gitea/workflows/ .forgejo/workflows/
		*.gitlab-ci.yml .gitlab/ci/ .circleci/ .buildkite/ .ci/ .travis.yml .drone.yml .woodpecker.y*ml .woodpecker/
		jenkinsfile jenkinsfile.* azure-pipelines*.y*ml .azure-pipelines/ bitbucket-pipelines.yml appveyor.yml .appveyor.yml
		.cirrus.yml .cirrus.star .semaphore/ .teamcity/ .tekton/ .builds/ cloudbuild.y*ml buildspec.y*ml
		.goreleaser.y*ml .readthedocs.y*ml netlify.toml`)},
	{why: whyPackages, patterns: patterns(`
		.npmrc .yarnrc .yarnrc.yml .yarn/plugins/ .yarn/releases/ .pnp.cjs .pnpmfile.*js pnpm-workspace.yaml bunfig.toml binding.gyp
		setup.py setup.cfg sitecustomize.py usercustomize.py hatch_build.py pdm_build.py pip.conf uv.toml
		build.rs .cargo/config .cargo/config.toml rust-toolchain rust-toolchain.toml
		gradlew gradlew.bat gradle/wrapper/ *.gradle *.gradle.kts gradle.properties mvnw mvnw.cmd .mvn/ build.sbt
		gemfile *.gemspec extconf.rb .bundle/config podfile *.podspec package.swift mix.exs build.zig
		directory.build.props directory.build.targets nuget.config brewfile`)},
	{why: whyScripts, patterns: patterns("package.json"), when: packageChanged},
	{why: whyScripts, patterns: patterns("composer.json"), when: jsonChanged("scripts", "config", "repositories")},
	{why: whyScripts, patterns: patterns("deno.json deno.jsonc"), when: jsonChanged("tasks", "allowScripts")},
	{why: whyScripts, patterns: patterns("pyproject.toml"), when: tomlChanged(
		"build-system", "tool.hatch", "tool.pdm", "tool.poe", "tool.poetry.build", "tool.setuptools.cmdclass", "tool.taskipy", "tool.tox")},
	{why: whyScripts, patterns: patterns("cargo.toml"), when: tomlChanged("package.build", "build-dependencies", "lib.proc-macro")},
	{why: whyTasks, patterns: patterns(`
		makefile gnumakefile makefile.am makefile.in makefile.toml *.mk cmakelists.txt *.cmake meson.build configure configure.ac
		justfile .justfile *.just taskfile.y*ml taskfile.dist.y*ml rakefile *.rake magefile.go gulpfile.* gruntfile.*
		tox.ini noxfile.py sconstruct earthfile tiltfile procfile .bazelrc .bazeliskrc`)},
	{why: whyEditor, patterns: patterns(`
		.vscode/ *.code-workspace .idea/ .run/ .zed/ .fleet/ .helix/ *.sublime-project .dir-locals.el
		.exrc .nvimrc .nvim.lua .vimrc .lvimrc .lazy.lua .gdbinit .lldbinit`)},
	{why: whyDev, patterns: patterns(`
		.devcontainer/ .devcontainer.json .gitpod.yml vagrantfile docker-compose*.y*ml compose.y*ml compose.override.y*ml
		flake.nix shell.nix devenv.nix devbox.json`)},
	{why: whyShell, patterns: patterns(`
		.envrc .envrc.* .autoenv* mise.toml mise.*.toml .mise.toml .mise.*.toml .mise/ mise/config.toml mise/tasks/ mise-tasks/ .mise-tasks/
		.config/mise/ .rtx.toml .tool-versions`)},
	{why: whyHooks, patterns: patterns(`
		.husky/ .huskyrc* .githooks/ .git-hooks/ .pre-commit-config.y*ml lefthook*.*ml .lefthook*.*ml .lefthook/ .overcommit.yml
		.lintstagedrc* lint-staged.config.* .simple-git-hooks.* *.git/hooks/
		hooks/pre-commit hooks/pre-merge-commit hooks/pre-push hooks/pre-rebase hooks/pre-receive hooks/pre-applypatch hooks/pre-auto-gc
		hooks/post-commit hooks/post-checkout hooks/post-merge hooks/post-rewrite hooks/post-receive hooks/post-update
		hooks/post-applypatch hooks/post-index-change hooks/*-msg hooks/update hooks/proc-receive hooks/push-to-checkout
		hooks/reference-transaction`)},
	{why: whyGit, patterns: patterns(".gitattributes .gitmodules .gitconfig .lfsconfig *.git/config config.worktree commondir")},
	// Any folder can be a bare repository, and git finds it from within.
	{why: whyGit, patterns: patterns("config"), when: isGitConfig},
	{why: whyAgent, patterns: patterns(`
		agents.md agents.override.md claude.md claude.local.md gemini.md .claude/ .codex/ .gemini/ .agents/ .opencode/ opencode.json*
		.mcp.json mcp.json .cursor/ .cursorrules .windsurf/ .windsurfrules .clinerules .clinerules/ .roo/ .continue/ .kiro/ .amazonq/
		.aider.conf.yml .goosehints .github/copilot-instructions.md .github/instructions/ .github/prompts/ .github/agents/ .github/hooks/`)},
	{why: whyDraftbox, patterns: patterns("draftbox.yaml")},
}
