package launch

import (
	"slices"
	"testing"
)

func TestNotificationsPassTextAsData(t *testing.T) {
	const text = `box "$(x)" <b>&\n`
	linux, mac, windows := notifiers("linux", text), notifiers("darwin", text)[0], notifiers("windows", text)[0]
	for want, args := range map[string][]string{
		`box "$(x)" &lt;b&gt;&amp;\\n`:     linux[0].args,
		`"box \"$(x)\" &lt;b&gt;&amp;\\n"`: linux[1].args,
		text:                               mac.args[len(mac.args)-1:],
		"DRAFTBOX_TEXT=" + text:            windows.env,
	} {
		if !slices.Contains(args, want) {
			t.Errorf("%q lacks %q", args, want)
		}
	}
	if !slices.Equal(windows.args, notifiers("windows", "")[0].args) {
		t.Errorf("the text is part of the script: %q", windows.args)
	}
}
