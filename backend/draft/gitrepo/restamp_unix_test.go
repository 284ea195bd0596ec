//go:build unix

package gitrepo

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

func TestStampsTakeOnlyExactMatches(t *testing.T) {
	for _, format := range [][2]string{{"sha1", "2"}, {"sha256", "4"}} {
		s := newScratch(t)
		s.git("", "init", "-q", "--template=", "--object-format="+format[0], "p")
		s.link("p/link", "clean")
		s.commit("p", "changed", "clean", "dir/clean", "inode", "modified", "size", "unsteady")
		s.git("p", "update-index", "--index-version", format[1])
		original := func(path string) tree.Entry {
			info, err := os.Lstat(s.path("p/" + path))
			if err != nil {
				return tree.Entry{}
			}
			e := tree.FromInfo(path, info)
			switch path {
			case "changed":
				e.Changed++
			case "inode":
				e.Inode++
			case "modified":
				e.Modified++
			case "size":
				e.Size++
			case "unsteady":
				e.Changed, e.Inode = 0, 0
			}
			return e
		}
		r, staged, good := s.open("p"), s.git("p", "ls-files", "--stage"), s.read("p/.git/index")
		stamps := r.Stamps([]byte(good), original)
		if !slices.Equal(stamps.Paths, []string{"clean", "dir/clean"}) {
			t.Fatalf("%v: got %q", format, stamps.Paths)
		}
		stamps.Set(1, 1<<32|77, 5e9+6, 8, 9)
		s.write("p/.git/index", string(stamps.Index()))
		s.git("p", "fsck")
		got := s.git("p", "ls-files", "--debug", "dir/clean")
		for _, want := range []string{"ctime: 5:6\n", "ino: 77\n", "uid: 8\tgid: 9\n"} {
			if !strings.Contains(got, want) || s.git("p", "ls-files", "--stage") != staged {
				t.Errorf("%v: want %q and the same content, got %s", format, want, got)
			}
		}

		damaged := []byte(good)
		damaged[len(damaged)-1] ^= 1
		s.git("p", "update-index", "--split-index")
		for _, index := range [][]byte{nil, []byte(good[:100]), damaged, []byte(s.read("p/.git/index"))} {
			if left := r.Stamps(slices.Clone(index), original); left.Paths != nil || !bytes.Equal(left.Index(), index) {
				t.Errorf("%v: an index of %d bytes was not left alone", format, len(index))
			}
		}
	}
}
