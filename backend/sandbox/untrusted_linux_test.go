package sandbox

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox/textedit"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func folderEntry(path string) tree.Entry { return tree.Entry{Path: path, Kind: tree.Dir, Perm: 0o755} }

func linkEntry(path, target string) tree.Entry {
	return tree.Entry{Path: path, Kind: tree.Link, Target: target}
}

// swollen is a legal frame whose every byte decodes to a struct, in lists of lists.
func swollen() reply {
	const perList = 1 << 17
	inner := append([]byte("\xa1\x67Entries\x9a\x00\x02\x00\x00"), bytes.Repeat([]byte{0xa0}, perList)...)
	return frame(wire.Message, append([]byte("\xa1\x67Entries\x98\x40"), bytes.Repeat(inner, 0x40)...))
}

// badReplies holds, by call, what no honest guest answers.
func badReplies() map[string]replies {
	anyCall := replies{
		"nothing":         inOrder(),
		"no CBOR":         frame(wire.Message, []byte{0xff, 0xff}),
		"another kind":    frame(wire.Stdout, []byte("x")),
		"deep nesting":    frame(wire.Message, bytes.Repeat([]byte{0x81}, 100_000)),
		"a swollen frame": swollen(),
		"a long failure":  func(*wire.Stream) error { return wire.Errorf("x", "%s", strings.Repeat("x", 1<<20)) },
	}
	with := func(more replies) replies {
		maps.Copy(more, anyCall)
		return more
	}
	scans := with(replies{
		"a parent":         listOf(writtenFile("../outside/canary")),
		"a dotted path":    listOf(folderEntry("d"), writtenFile("d/../.git/config")),
		"an absolute path": listOf(writtenFile("/f")),
		"a NUL":            listOf(writtenFile(".git\x00")),
		"a long path":      listOf(writtenFile(strings.Repeat("a", tree.MaxPath+1))),
		"beneath a link":   listOf(linkEntry("n", "../outside"), writtenFile("n/canary")),
		"with no folder":   listOf(writtenFile("out/canary")),
		"a path twice":     listOf(folderEntry("n"), linkEntry("n", ".git"), writtenFile("n/config")),
		"a long target":    listOf(linkEntry("n", strings.Repeat("a", tree.MaxPath+1))),
		"setuid":           listOf(tree.Entry{Path: "n", Kind: tree.File, Perm: fs.ModeSetuid | 0o755}),
		"a Unix setuid":    listOf(tree.Entry{Path: "n", Kind: tree.File, Perm: 0o4755}),
		"a device's mode":  listOf(tree.Entry{Path: "n", Kind: tree.File, Perm: fs.ModeDevice | 0o666}),
		"a negative size":  listOf(tree.Entry{Path: "n", Kind: tree.File, Size: -1}),
		"no end":           endless(message(wire.Scan{More: true})),
	})
	reads := with(replies{
		"too little":        content("x"),
		"too much":          content(draftText + "x"),
		"endless bytes":     endless(frame(wire.Data, make([]byte, 64<<10))),
		"endless emptiness": endless(frame(wire.Data, nil)),
	})
	artifactReads := with(replies{"another size": message(wire.PathInfo{Kind: wire.PathFile, Size: 1})})
	for name, bad := range reads {
		artifactReads["then "+name] = inOrder(message(artifactInfo), bad)
	}
	folderOf := func(entry wire.PathInfo) reply {
		return message(wire.PathInfo{Kind: wire.PathFolder, Mode: 0o755, Entries: []wire.PathInfo{entry}})
	}
	return map[string]replies{
		scanDraft: scans, scanSnapshot: scans, readFile: reads, readLayer: reads, readPath: artifactReads,
		hashFiles: with(replies{"too few": message(nil), "too many": message([][]byte{nil, nil})}),
		statPath: with(replies{
			"a parent":      folderOf(wire.PathInfo{Name: "../../outside/canary", Kind: wire.PathFile}),
			"endless depth": folderOf(wire.PathInfo{Name: "a", Kind: wire.PathFolder}),
			"a link out":    message(wire.PathInfo{Kind: wire.PathLink, Target: "../outside"}),
			"a link to git": message(wire.PathInfo{Kind: wire.PathLink, Target: ".GIT/hooks"}),
			"a device":      message(wire.PathInfo{Kind: wire.PathOther}),
			"a vast size":   message(wire.PathInfo{Kind: wire.PathFile, Size: math.MaxInt64}),
		}),
	}
}

func TestABadReplyChangesNothing(t *testing.T) {
	reading := slices.DeleteFunc(slices.Clone(uses), func(use string) bool { return use == "promote" })
	users := map[string][]string{
		scanDraft: reading, hashFiles: reading, readFile: reading, readLayer: reading,
		scanSnapshot: {"comparison", "comparison's patch"}, statPath: {"promote"}, readPath: {"promote"},
	}
	m := newMocked(t, api.BaseFrozen)
	before := m.files()
	for op, all := range badReplies() {
		for name, bad := range all {
			grew := peakHeap(func() {
				for _, use := range users[op] {
					m.say(replies{op: bad})
					said, ok := errors.AsType[*api.Error](m.use(use))
					if !ok || len(said.Detail) > 10_000 || !m.wasAsked(op) {
						t.Errorf("%s, with %s for %s: got %.300v", use, name, op, said)
					}
				}
			})
			if after := m.files(); grew > 128 || !maps.Equal(before, after) {
				t.Fatalf("with %s for %s, the heap grew by %d MiB, and the files are %q", name, op, grew, after)
			}
		}
	}
	// So each refusal was for the bad reply alone.
	m.say(nil)
	for _, use := range uses {
		if err := m.use(use); err != nil {
			t.Errorf("%s, with plain replies: %v", use, err)
		}
	}
	if got := m.files(); got["p/f"] != before["p/f"][:11]+"H\n2\nD\n" || got["p/built"] != "-rw-r--r-- "+draftText {
		t.Errorf("got %q", got)
	}
}

func TestPossibleWritesStayInTheProject(t *testing.T) {
	var spellings []tree.Entry
	var artifacts []wire.PathInfo
	for _, name := range []string{".git", ".GIT", ".git.", ".git ", "GIT~1", ".g\u200cit", ".git::$INDEX_ALLOCATION", `a\.git`} {
		spellings = append(spellings, folderEntry(name), writtenFile(name+"/config"), linkEntry("d/"+name, "../.git"))
		artifacts = append(artifacts, wire.PathInfo{Name: name, Kind: wire.PathFile, Size: artifactInfo.Size})
	}
	for _, base := range []string{api.BaseFrozen, api.BaseLive} {
		m := newMocked(t, base)
		// Each step wants exactly these paths of the project to change.
		step := func(use string, said replies, want ...string) {
			t.Helper()
			before := m.files()
			m.say(said)
			err, after := m.use(use), m.files()
			maps.DeleteFunc(before, func(path, was string) bool {
				defer delete(after, path)
				return after[path] == was
			})
			maps.Copy(before, after)
			if got := slices.Sorted(maps.Keys(before)); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s on a %s base: got %v, and changes to %q, want %q", use, base, err, got, want)
			}
		}
		apply := func(want string, entries ...tree.Entry) {
			t.Helper()
			step("apply", replies{scanDraft: listOf(entries...)}, strings.Fields(want)...)
		}
		apply("", append([]tree.Entry{folderEntry("d")}, spellings...)...)
		apply("", tree.Entry{Path: ".git", Kind: tree.Deleted}, writtenFile(".env"), tree.Entry{Path: "null", Kind: tree.Special, Perm: 0o666})
		apply("p/git p/git/config p/out p/out/canary", folderEntry("git"), writtenFile("git/config"), folderEntry("out"), writtenFile("out/canary"))
		// A scan that no longer lists those writes would be taking them back.
		m = newMocked(t, base)
		// A link that one apply wrote is no way out for the next.
		apply("p/n", linkEntry("n", "../outside"))
		apply("p/n p/n/canary", folderEntry("n"), writtenFile("n/canary"))

		setuid := artifactInfo
		setuid.Name, setuid.Mode = "tool", 0o6755|uint32(fs.ModeSetuid|fs.ModeDevice)
		step("promote", replies{statPath: message(wire.PathInfo{Kind: wire.PathFolder, Mode: 0o7755, Entries: append(artifacts, setuid)})}, "p/built", "p/built/tool")
	}
}

func TestAWrongHashCannotPassOffContent(t *testing.T) {
	m := newMocked(t, api.BaseFrozen)
	before, ofBase := m.files(), sha256.Sum256([]byte(baseText))
	// A guest can hide a change, and then it is not applied either.
	m.say(replies{hashFiles: message([][]byte{ofBase[:]})})
	if m.must(m.use("apply")); !maps.Equal(m.files(), before) {
		t.Fatalf("got %q", m.files())
	}
	for _, wrong := range [][]byte{{1}, ofBase[:31], make([]byte, 32), make([]byte, 1<<20)} {
		m.say(replies{hashFiles: message([][]byte{wrong})})
		if changes, err := m.Changes(t.Context(), auth.Owner, View{Name: box1.Name}, false); err != nil || len(changes.Changes) != 1 {
			t.Errorf("with a hash of %d bytes: got %v, %v", len(wrong), changes, err)
		}
	}
}

func TestFilesThatCannotFitAreRefusedUnread(t *testing.T) {
	m := newMocked(t, api.BaseFrozen)
	m.say(replies{scanDraft: listOf(writtenFile("a"), tree.Entry{Path: "vast", Kind: tree.File, Size: math.MaxInt64})})
	if err := m.use("apply"); !api.IsCode(err, api.CodeTooLarge) || m.wasAsked(readFile) {
		t.Errorf("got %v", err)
	}
}

func TestAFileOfEndlessEmptinessEnds(t *testing.T) {
	m := newMocked(t, api.BaseFrozen)
	m.say(replies{readPath: inOrder(message(artifactInfo), endless(frame(wire.Data, nil)))})
	_, write, err := m.ReadFile(t.Context(), auth.Owner, box1.Name, "f")
	m.must(err)
	_, _, editErr := m.EditFile(t.Context(), auth.Owner, box1.Name, "f", textedit.Edit{Old: "1", New: "2"})
	for _, err := range []error{write(io.Discard), editErr} {
		if err == nil || !strings.Contains(err.Error(), "other than the file") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnEndlessScanEndsAtTheLimit(t *testing.T) {
	m := newMocked(t, api.BaseFrozen)
	target := strings.Repeat("t", tree.MaxPath)
	m.say(replies{scanDraft: func(s *wire.Stream) error {
		n := 0
		return endless(func(s *wire.Stream) error {
			batch := make([]tree.Entry, 256)
			for i := range batch {
				batch[i], n = linkEntry(strconv.Itoa(n), target), n+1
			}
			return s.SendMessage(wire.Scan{Entries: batch, More: true})
		})(s)
	}})
	// Diff, apply and sync share one scanner, and comparisons have another.
	for _, use := range []string{"apply", "comparison"} {
		var err error
		grew := peakHeap(func() { err = m.use(use) })
		if t.Logf("%s: %d MiB", use, grew); !api.IsCode(err, api.CodeTooLarge) || grew > 768 {
			t.Errorf("%s: got %v, and the heap grew by %d MiB", use, err, grew)
		}
	}
}
