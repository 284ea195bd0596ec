#!/bin/sh
# Installs the coding agents that the tests run, and prints their folder. It has npm's global layout.
# It installs the reference MCP server too, and with the argument "everything" only that, whose folder it then prints.
# It installs E2B's SDK too, and prints that folder if it is given `e2b`.
set -eu
claude=2.1.358
codex=0.177.3
tools=$(cd "$(dirname "$0")" && pwd)/tools
dir=$tools/agents-$claude-$codex

e2b=2.51.0
if [ ! -d "$tools/e2b-$e2b" ]; then
	echo "Installing E2B's SDK $e2b for the tests" >&2
	rm -rf "$tools/e2b.new"
	mkdir -p "$tools/e2b.new"
	npm install --prefix "$tools/e2b.new" --no-save --ignore-scripts --no-audit --no-fund --loglevel error "e2b@$e2b" >&2
	chmod -R a+rX "$tools/e2b.new"
	mv "$tools/e2b.new" "$tools/e2b-$e2b"
fi
if [ "${1-}" = e2b ]; then
	echo "$tools/e2b-$e2b"
	exit
fi

everything=2026.8.31
mcp=1.32.3
server=$tools/everything-$everything-$mcp
if [ ! -d "$server" ]; then
	echo "Installing the reference MCP server $everything for the tests" >&2
	rm -rf "$server.new"
	mkdir -p "$server.new"
	npm install --prefix "$server.new" --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel error \
		"@modelcontextprotocol/server-everything@$everything" "@modelcontextprotocol/sdk@$mcp" >&2
	chmod -R a+rX "$server.new"
	mv "$server.new" "$server"
fi
if [ "${1-}" = everything ]; then
	echo "$server"
	exit
fi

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
