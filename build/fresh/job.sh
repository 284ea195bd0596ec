# shellcheck shell=bash disable=SC2154,SC2016,SC2034
# For run.sh: Draftbox's main job. The display, the browser and git are the caller's, so they hide no missing package.

# await WHAT COMMAND...
await() {
	local deadline=$((EPOCHSECONDS + 180))
	until "${@:2}"; do
		((EPOCHSECONDS < deadline)) || fail "Waited in vain for this: $1"
		sleep 0.5
	done
}

# is WHAT GOT WANT
is() { [[ $2 == "$3" ]] || fail "$1 is ${2@Q}, and should be ${3@Q}."; }

# The root shares the network, and with it the display's abstract socket.
start_display() {
	# One entry, for any address and display: each field but the first has its length before it.
	{ printf '\377\377\0\0\0\0\0\022MIT-MAGIC-COOKIE-1\0\020' && head -c 16 /dev/urandom; } >"$work/.Xauthority"
	give "$work/.Xauthority"
	Xvfb -displayfd 3 -auth "$work/.Xauthority" -nolisten tcp -noreset -fbdir "$work" -screen 0 1440x900x24 3>"$work/ready" &
	xvfb=$!
	read -r display <"$work/ready"
	export DISPLAY=:$display XAUTHORITY=$work/.Xauthority
}

with_display() { variables+=("DISPLAY=$DISPLAY"); }

screenshot() { xwdtopnm "$work/Xvfb_screen0" 2>/dev/null | pamdepth 255 | tee "$work/screen.pnm" | pnmtopng >"$results/$name-$1.png"; }

# reads SHOT TEXT... finds words in the display's pixels, which a blank page or a missing font would not give.
reads() {
	local seen text
	screenshot "$1"
	seen=$(pamscale 2 "$work/screen.pnm" | OMP_THREAD_LIMIT=1 tesseract stdin stdout --psm 11 2>/dev/null)
	for text in "${@:2}"; do [[ $seen == *"$text"* ]] || return 1; done
}

window() { xdotool search --onlyvisible --name '^Draftbox$'; }
no_window() { ! window >/dev/null; }

# app_shows SHOT TEXT... waits until the app's window has drawn those words, and closes it.
app_shows() {
	await "the app opens its window" window >/dev/null
	await "the app draws ${*:2}" reads "$@"
	xdotool windowfocus --sync "$(window)" key ctrl+shift+q
	await "the app closes its window" no_window
}

callers_git() { GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 git -c safe.directory='*' "$@"; }

give_project() {
	callers_git init -q -b main "$work/shop"
	echo "apples cost ten" >"$work/shop/prices.txt"
	callers_git -C "$work/shop" add -A
	callers_git -C "$work/shop" -c user.name=Example -c user.email=example@example.com commit -q -m "Add prices"
	give "$work/shop"
}

prices() { cat "$root$home/shop/prices.txt"; }

main_job() {
	give_project
	typed 'draftbox version && draftbox doctor'
	typed 'cd shop && draftbox run --name sale -- sed -i s/ten/seven/ prices.txt'
	is "The project" "$(prices)" "apples cost ten"
	typed 'cd shop && draftbox diff sale | tee /tmp/patch'
	is "The end of the diff" "$(tail -n 2 "$root/tmp/patch")" $'-apples cost ten\n+apples cost seven'

	typed 'draftbox ui sale --tab changes --print >/tmp/link'
	with_display
	typed 'draftbox app sale --tab changes'
	app_shows app "Discard all" "apples cost"
	is "The project" "$(prices)" "apples cost ten"

	node "$here/browser.mjs" "$results/$name-browser.png" <"$root/tmp/link"
	is "The project" "$(prices)" "apples cost seven"
	is "Its file's owner" "$(stat -c %u "$root$home/shop/prices.txt")" "$uid"
	typed 'draftbox shutdown'
	await "Draftbox's processes end" nothing_runs
}

nothing_runs() { ! inside 'grep -qs "^draftbox" /proc/[0-9]*/comm'; }
