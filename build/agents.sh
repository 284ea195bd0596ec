#!/bin/sh
# Installs the coding agents that the tests run, and prints their folder. It has npm's global layout.
set -eu
claude=2.1.358
codex=0.177.3
tools=$(cd "$(dirname "$0")" && pwd)/tools
dir=$tools/agents-$claude-$codex

if [ ! -d "$dir" ]; then
	echo "Installing Claude Code $claude and Codex $codex for the tests" >&2
	rm -rf "$dir.new"
	mkdir -p "$dir.new"
	# With no scripts, nothing of theirs runs outside a sandbox.
	npm install --global --prefix "$dir.new" --ignore-scripts --no-audit --no-fund --loglevel error \
		"@anthropic-ai/claude-code@$claude" "@openai/codex@$codex" >&2
	# All that Claude Code's own script does.
	package=$dir.new/lib/node_modules/@anthropic-ai/claude-code
	ln -f "$package"/node_modules/@anthropic-ai/claude-code-linux-*/claude "$package/bin/claude.exe"
	chmod -R a+rX "$dir.new"
	mv "$dir.new" "$dir"
fi
echo "$dir"
