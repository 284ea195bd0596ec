# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# For run.sh: each way to get Draftbox.

# as_in PAGE COMMAND types a command, which must be one that the page gives.
as_in() {
	grep -qF -- "${2//$arch/amd64}" "$repo/$1" || fail "$1 no longer says: $2"
	typed "cd $folder && $2"
}

give_package() {
	# shellcheck disable=SC2206
	local found=("$dist"/$1)
	[[ ${#found[@]} == 1 && -f ${found[0]} ]] || fail "$dist should hold one $1, and holds: ${found[*]}"
	give "${found[0]}"
}

# give_source leaves the last commit in the home, as a repository with no checkout.
give_source() {
	callers_git clone -q --bare "file://$repo" "$work/draftbox.git"
	give "$work/draftbox.git"
}

give_checkout() {
	callers_git clone -q "file://$repo" "$work/draftbox"
	give "$work/draftbox"
	folder=draftbox
}

# boot_with_toolchain PACKAGE... lends Go and Node where their makers' instructions put them, and installs the packages.
boot_with_toolchain() {
	local each npm
	npm=$(realpath "$(command -v npm)")
	lend "$(go env GOROOT)" /usr/local/go
	lend "$(node -p process.execPath)" /usr/local/bin/node
	lend "${npm%/bin/*}" /usr/local/lib/node_modules/npm
	for each in npm npx; do ln -s "../lib/node_modules/npm/bin/$each-cli.js" "$root/usr/local/bin/$each"; done
	path=/usr/local/go/bin:$path

	for each in GOPROXY GOSUMDB GONOSUMDB GOTOOLCHAIN; do variables+=("$each=$(go env "$each")"); done
	variables+=("npm_config_registry=$(npm config get registry)" "SSL_CERT_FILE=$bundle" "NODE_EXTRA_CA_CERTS=$bundle")
	if [[ -n $caches ]]; then
		lend_cache "$(go env GOCACHE)" .cache/go-build
		lend_cache "$(go env GOMODCACHE)" go/pkg/mod
		lend_cache "$(npm config get cache)" .npm
		variables+=("GOFLAGS=$(go env GOFLAGS)")
	fi
	boot
	inside 'go version && node --version' || fail "Go or Node needs libraries that the root lacks. Put their makers' builds first on PATH."
	# Without its lists, apt is as it comes in a new system.
	typed "sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends $* && sudo apt-get distclean"
}

# has_desktop_files PREFIX
has_desktop_files() {
	inside 'cd "$1/share"
		source bash-completion/completions/draftbox && complete -p draftbox
		ls zsh/*/_draftbox fish/vendor_completions.d/draftbox.fish icons/hicolor/*/apps/draftbox-app.*
		zgrep -q "^\.SH NAME" man/man1/draftbox.1*
		command -v "$(sed -n "s/^Exec=//p" applications/draftbox-app.desktop | tr -d \")"' "$1" ||
		fail "A completion, an icon, the man page or the desktop entry is missing from $1, or broken."
}

state() { (cd "$root$home/.local/state/draftbox" && find . -type f -exec cksum {} + | sort); }

# removal PREFIX COMMAND wants Draftbox's files gone, and the user's as they were.
removal() {
	local before
	before=$(state)
	[[ $before == *draftbox.db* ]] || fail "There is no data to keep."
	as_in docs/install.md "$2"
	is "What is left in $1" "$(find "$root$1" -ipath "$root$1/*draftbox*" ! -type d)" ""
	is "The user's data" "$(state)" "$before"
}

case_deb() {
	give_package "draftbox_*_$arch.deb"
	boot
	typed 'sudo apt update'
	# What it only recommends must not be needed for a sandbox.
	typed "sudo apt install --no-install-recommends ./draftbox_*_$arch.deb"
	typed 'mkdir notes && cd notes && draftbox run --name early -- touch idea && draftbox shutdown'
	await "Draftbox's processes end" nothing_runs
	removal /usr 'sudo apt remove draftbox'

	as_in docs/install.md "sudo apt install ./draftbox_*_$arch.deb"
	has_desktop_files /usr
	is "The draft from before" "$(inside 'draftbox diff early --name-status')" $'A\tidea'
	main_job
	removal /usr 'sudo apt remove draftbox'
}

case_archive() {
	give_package "draftbox_*_linux_$arch.tar.gz"
	give_package SHA256SUMS
	boot
	as_in docs/install.md 'sha256sum --check --ignore-missing SHA256SUMS'
	as_in docs/install.md 'mkdir -p ~/.local/opt/draftbox ~/.local/bin'
	as_in docs/install.md "tar -xzf draftbox_*_linux_$arch.tar.gz -C ~/.local/opt/draftbox --strip-components=1"
	as_in docs/install.md 'ln -sf ~/.local/opt/draftbox/bin/draftbox ~/.local/bin'
	path=$home/.local/bin:$path
	typed 'sudo apt update'
	as_in docs/install.md 'sudo apt install bubblewrap'
	# Nothing that it only recommends may be needed.
	typed 'sudo apt install --no-install-recommends libwebkit2gtk-4.1-0'
	main_job
}

# The steps of .github/actions/run, on a runner that lacks bubblewrap.
case_action() {
	give_package "draftbox_*_linux_$arch.tar.gz"
	give_checkout
	give_project
	boot
	variables+=("GITHUB_ACTION_PATH=$home/draftbox/.github/actions/run" "GITHUB_WORKSPACE=$home/shop" GITHUB_OUTPUT=/tmp/output RUNNER_TEMP=/tmp)
	typed 'INPUT_ARCHIVE=$(echo *.tar.gz) INPUT_SHA256=$(sha256sum <*.tar.gz | cut -c-64) "$GITHUB_ACTION_PATH/find.sh"'
	variables+=("DRAFTBOX_PROGRAMS=$(sed s/^programs=// "$root/tmp/output")" INPUT_{WORKING_DIRECTORY,PROFILE,NET,ALLOW,ENV,TIMEOUT}"=")
	typed '"$GITHUB_ACTION_PATH/prepare.sh"'
	typed 'INPUT_RUN="sed -i s/ten/seven/ prices.txt" INPUT_APPLY=true "$GITHUB_ACTION_PATH/run.sh"'
	is "The project" "$(prices)" "apples cost seven"
	is "The outputs" "$(tail -n +2 "$root/tmp/output")" $'exit-code=0\nchanged=true\npatch='
}

case_install() {
	give_source
	boot_with_toolchain make git
	typed 'git clone "file://$HOME/draftbox.git"'
	folder=draftbox
	as_in README.md 'make install'
	has_desktop_files /usr/local
	# Nothing that was installed may lean on the checkout.
	typed 'mv draftbox moved'
	folder=moved
	main_job
	removal /usr/local 'make uninstall'
}

case_run() {
	give_checkout
	boot_with_toolchain make
	with_display
	as_in README.md 'make run'
	app_shows example "Discard all" "Letters with accents"
	path=$home/draftbox/build/bin:$path
	typed 'DRAFTBOX_HOME=~/draftbox/build/tmp/home draftbox shutdown'
	main_job
}

case_test() {
	give_checkout
	delegate_cgroups
	boot_with_toolchain make
	grep -qF 'make test' "$repo/README.md" || fail "README.md no longer says: make test"
	typed 'cd draftbox && make test "$@"' "${test_variables[@]}"
	await "Draftbox's processes end" nothing_runs
}
