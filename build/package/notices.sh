#!/usr/bin/env bash
# usage: notices.sh PROGRAM...
# Prints the licences of the Go modules in those programs, and of the packages that the UI depends on.
set -euo pipefail
shopt -s nullglob nocaseglob
export LC_ALL=C

# notice TITLE FOLDER
notice() {
	local file found=
	printf '\n==== %s\n\n' "$1"
	for file in "$2"/{licen[cs]e,copying,notice,patents}*; do
		if [[ -f $file ]]; then cat "$file" && echo && found=1; fi
	done
	[[ -n $found ]] || grep -s '"license"' "$2/package.json" || echo "Its licence is with its sources."
}

echo "Draftbox's programs contain the following, each under its own licence."
notice "Go $(go env GOVERSION)" "$(go env GOROOT)"
go version -m "$@" | awk '$1 == "dep" { print $2 }' | sort -u | xargs go list -m -f '{{.Path}} {{.Version}} {{.Dir}}' |
	while read -r module version folder; do notice "$module $version" "$folder"; done
node -e 'for (const [folder, { dev, optional, devOptional, link, version }] of Object.entries(require("./frontend/package-lock.json").packages))
	if (folder.includes("node_modules/") && !(dev || optional || devOptional || link)) console.log(folder, version)' |
	while read -r folder version; do notice "${folder##*node_modules/} $version" "frontend/$folder"; done
