package image

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func readLayer(t testing.TB, archive []byte) (string, error) {
	found, err := survey(t.Context(), bytes.NewReader(archive), 1<<20)
	if err != nil {
		return "", err
	}
	return must(listing(t, func(visit func(Entry, io.Reader) error) error {
		return found.walk(t.Context(), bytes.NewReader(archive), visit)
	})), nil
}

var longName = strings.Repeat("é", 120)

var goodLayers = []struct {
	name  string
	items []item
	want  string
}{
	{"prefixes and missing parents", []item{dir("./"), file("./a/b/f", "1"), file("/abs//g", "2")}, "a/755 a/b/755 abs/755 a/b/f:644=1 abs/g:644=2"},
	{"a folder after its content", []item{file("d/f", "1"), dir("d/").mode(0o711)}, "d/711 d/f:644=1"},
	{"usr-merge", []item{symlink("bin", "usr/bin"), file("bin/sh", "1"), hard("bin/ash", "bin/sh")}, "bin->usr/bin usr/755 usr/bin/755 usr/bin/ash:644=1 usr/bin/sh==usr/bin/ash"},
	{"links that would lead out", []item{symlink("a", "/etc"), symlink("b", "../../../x"), file("a/f", "1"), file("b/g", "2")}, "a->/etc b->../../../x etc/755 x/755 etc/f:644=1 x/g:644=2"},
	{"a file over a link", []item{symlink("a", "/etc/passwd"), file("a", "1")}, "a:644=1"},
	{"modes", []item{dir("d").mode(0o555), file("d/shadow", "1").mode(0), file("su", "2").mode(0o6755)}, "d/755 d/shadow:600=1 su:755=2"},
	{"devices", []item{file("null", "1"), other(tar.TypeChar, "null", ""), other(tar.TypeBlock, "sda", ""), other(tar.TypeFifo, "p", ""), hard("q", "p")}, ""},
	{"the last of a name wins", []item{file("f", "1"), hard("g", "f"), file("f", "2")}, "g:644=1 f:644=2"},
	{"changes of kind", []item{file("a/f", "1"), symlink("a", "b"), file("c", "2"), dir("c")}, "a->b c/755!"},
	{"a hard link to a link", []item{symlink("a", "/x"), hard("b", "a")}, "a->/x b->/x"},
	{"whiteouts", []item{file(".wh.gone", ""), file("d/f", "1"), file("d/.wh..wh..opq", ""), file(".wh..wh.aufs", "")}, "d/755! -gone d/f:644=1"},
	{"whiteouts spare their own layer", []item{file("f", "1"), file(".wh.f", ""), file(".wh.d", ""), file("d/g", "2")}, "d/755! f:644=1 d/g:644=2"},
	{"PAX", []item{{Header: tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "x"}}}, file(longName, "1")}, longName + ":644=1"},
}

var badLayers = []struct {
	items []item
	code  api.Code
	want  string
}{
	{[]item{file("../f", "")}, api.CodeInvalidImage, "lead out"},
	{[]item{file("a/../../f", "")}, api.CodeInvalidImage, "lead out"},
	{[]item{hard("f", "../canary")}, api.CodeInvalidImage, "lead out"},
	{[]item{hard("f", "/etc/passwd")}, api.CodeInvalidImage, "no file of its layer"},
	{[]item{symlink("e", "/etc"), hard("f", "e/passwd")}, api.CodeInvalidImage, "no file of its layer"},
	{[]item{dir("d"), hard("f", "d")}, api.CodeInvalidImage, "no file of its layer"},
	{[]item{symlink(".", "/")}, api.CodeInvalidImage, "root is not a folder"},
	{[]item{file("f", ""), file("f/g", "")}, api.CodeInvalidImage, "not a folder"},
	{[]item{symlink("a", "b"), symlink("b", "a"), file("a/f", "")}, api.CodeInvalidImage, "circle"},
	{[]item{symlink("a", "")}, api.CodeInvalidImage, "target"},
	{[]item{file("d/.wh...", "")}, api.CodeInvalidImage, "names no entry"},
	{[]item{other('Z', "f", "")}, api.CodeInvalidImage, "unknown type"},
	{[]item{{Header: tar.Header{Name: "short", Size: 9999}}}, api.CodeInvalidImage, "cut short"},
	{[]item{file(strings.Repeat("d/", maxDepth)+"f", "")}, api.CodeTooLarge, "128 parts"},
	{[]item{file(strings.Repeat("n", 256), "")}, api.CodeTooLarge, "255 bytes"},
	{[]item{file(strings.Repeat("n/", 3000)+"f", "")}, api.CodeTooLarge, "4095 bytes"},
	{[]item{{Header: tar.Header{Name: "huge", Size: 1 << 62}}}, api.CodeTooLarge, "unpacks to over"},
	{[]item{file("f", strings.Repeat("0", 400<<10)), hard("g", "f"), hard("h", "f")}, api.CodeTooLarge, "unpacks to over"},
}

// sparseTar holds a file of a terabyte that is all hole, which the standard library cannot write.
func sparseTar() []byte {
	var records string
	for _, record := range []string{"size=1099511627776", "numblocks=1", "map=0,0"} {
		records += fmt.Sprintf("%d GNU.sparse.%s\n", len(record)+15, record)
	}
	archive := tarOf(file("pax", records), file("holes", ""))
	archive[156] = tar.TypeXHeader
	copy(archive[148:], "        ")
	sum := 0
	for _, b := range archive[:512] {
		sum += int(b)
	}
	copy(archive[148:], fmt.Sprintf("%06o\x00", sum))
	return archive
}

func TestLayersUnpackAsInAChroot(t *testing.T) {
	for _, c := range goodLayers {
		if got, err := readLayer(t, tarOf(c.items...)); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v\nwant %q", c.name, got, err, c.want)
		}
	}
}

func TestBadLayersAreRefused(t *testing.T) {
	for _, c := range badLayers {
		_, err := readLayer(t, tarOf(c.items...))
		wantRefusal(t, err, c.code, c.want)
	}
	for _, bomb := range [][]byte{sparseTar(), gz(append(tarOf(file("f", "")), make([]byte, 2<<20)...))} {
		_, err := readLayer(t, bomb)
		wantRefusal(t, err, api.CodeTooLarge, "unpacks to over")
	}
	// Each starts at its limit, since getting there takes seconds.
	for want, fill := range map[string]func(*plan){
		"1000000 entries": func(p *plan) { p.nodes = maxEntries },
		"MiB of names":    func(p *plan) { p.nameBytes = maxNameBytes },
		"steps":           func(p *plan) { p.steps = maxSteps },
	} {
		p := newPlan(1)
		fill(p)
		wantRefusal(t, p.add(0, &tar.Header{Typeflag: tar.TypeReg, Name: "d/f"}), api.CodeTooLarge, want)
	}
}

// FuzzLayer holds that whatever passes the check can be walked, and keeps the walk's promises.
func FuzzLayer(f *testing.F) {
	for _, c := range goodLayers {
		f.Add(tarOf(c.items...))
	}
	for _, c := range badLayers[:len(badLayers)-1] {
		f.Add(tarOf(c.items...))
	}
	f.Add(sparseTar())
	f.Add(gz(tarOf(file("f", "1"))))
	f.Fuzz(func(t *testing.T, archive []byte) {
		_, err := readLayer(t, archive)
		if err != nil && !api.IsCode(err, api.CodeInvalidImage) && !api.IsCode(err, api.CodeTooLarge) && !api.IsCode(err, api.CodeUnsupported) {
			t.Errorf("a refusal without a code: %v", err)
		}
	})
}
