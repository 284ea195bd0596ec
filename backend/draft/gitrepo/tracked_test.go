package gitrepo

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// fill puts paths into the index, with no files behind them.
func (s *scratch) fill(dir string, paths []string) {
	blob := strings.TrimSpace(s.git(dir, "hash-object", "-w", "--stdin"))
	var lines strings.Builder
	for _, path := range paths {
		fmt.Fprintf(&lines, "100644 %s\t%s\x00", blob, path)
	}
	s.feed(dir, lines.String(), "update-index", "-z", "--index-info")
}

func numbered(format string, n int) (paths []string) {
	for i := range n {
		paths = append(paths, fmt.Sprintf(format, i))
	}
	return paths
}

func (s *scratch) checkTracked(dir string) *Tracked {
	s.t.Helper()
	tracked, err := s.open(dir).Tracked()
	must(s.t, err)
	want := records(s.git(dir, "ls-files", "-z", "-t", "--sparse"))
	if len(tracked.entries) != len(want) {
		s.t.Errorf("got %d entries, git has %d", len(tracked.entries), len(want))
	}
	for _, line := range want {
		if i, has := tracked.search(line[2:]); !has || (tracked.entries[i].more&flagSkipWorktree != 0) != (line[0] == 'S') {
			s.t.Fatalf("git has %q, which is absent or has other flags", line)
		}
	}
	return tracked
}

func TestTrackedAgreesWithGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		for _, version := range []string{"2", "4"} {
			for _, split := range []string{"--no-split-index", "--split-index"} {
				t.Run(format+" v"+version+split, func(t *testing.T) {
					s := newScratch(t)
					s.git("", "init", "-q", "--object-format="+format, "p")
					s.git("p", "config", "splitIndex.maxPercentChange", "100")
					s.checkTracked("p")
					many := numbered("many/%03d", 600)
					s.fill("p", append(many, "a/b/c", "a.b", "a0", "\xff\n x", "long/"+strings.Repeat("name/", 1000)+"f"))
					s.git("p", "update-index", "--index-version", version, split)
					s.checkTracked("p")

					// The flag turns version 2 into 3, and the long runs compress a split index's bitmaps.
					s.git("p", append([]string{"update-index", "--skip-worktree", "a0"}, many[300:500]...)...)
					s.git("p", append([]string{"update-index", "--force-remove", "a.b"}, many[10:220]...)...)
					s.fill("p", []string{"added"})
					tracked := s.checkTracked("p")
					for dir, want := range map[string]bool{"": true, "a": true, "a/b": true, "a/b/c": false, "man": false, "z": false} {
						if tracked.HasBeneath(dir) != want {
							t.Errorf("HasBeneath(%q) is not %v", dir, want)
						}
					}
					if tracked.Has("a") || tracked.Has("a.b") || tracked.Has("a00") {
						t.Error("an untracked path counts as tracked")
					}
				})
			}
		}
	}
}

func TestTrackedInSparseIndexAndWorktree(t *testing.T) {
	s := newScratch(t)
	s.repo("p", "in/f", "out/deep/f", "outer")
	s.git("p", "worktree", "add", "-q", "../w")
	s.git("w", "sparse-checkout", "set", "--cone", "--sparse-index", "in")
	s.checkTracked("p")
	tracked := s.checkTracked("w")
	if !tracked.HasBeneath("out") || tracked.Has("out/deep/f") {
		t.Errorf("wrong answers from %+v", tracked.entries)
	}
}

func TestTrackedRefusesDamage(t *testing.T) {
	s := newScratch(t)
	s.repo("p", "a", "b")
	r, good := s.open("p"), s.read("p/.git/index")
	for index, cause := range map[string]string{
		"":                                       "damaged",
		good[:100]:                               "damaged",
		good[:8] + "\xff" + good[9:]:             "damaged",
		good[:7] + "\x05" + good[8:]:             "version 5",
		strings.Replace(good, "TREE", "tree", 1): `extension "tree"`,
	} {
		s.write("p/.git/index", index)
		_, err := r.Tracked()
		wantInvalid(t, err, cause)
	}
	must(t, os.Truncate(s.path("p/.git/index"), maxIndexSize+1))
	_, err := r.Tracked()
	wantInvalid(t, err, "limit")

	s.write("p/.git/index", good)
	s.git("p", "update-index", "--split-index")
	shared, err := filepath.Glob(s.path("p/.git/sharedindex.*"))
	must(t, err)
	must(t, os.Remove(shared[0]))
	_, err = r.Tracked()
	wantInvalid(t, err, "sharedindex")
}

func TestTrackedSurvivesAnyBytes(t *testing.T) {
	s := newScratch(t)
	s.repo("p", "a", "ab", "c")
	s.git("p", "config", "splitIndex.maxPercentChange", "100")
	s.git("p", "update-index", "--index-version", "4", "--split-index")
	s.git("p", "rm", "-q", "c")
	s.commit("p", "d")
	r, good := s.open("p"), []byte(s.read("p/.git/index"))
	rapid.Check(t, func(rt *rapid.T) {
		data := slices.Clone(good)
		for range rapid.IntRange(1, 4).Draw(rt, "changes") {
			data[len(data)-1-rapid.IntRange(0, len(data)-1).Draw(rt, "at")] = ^rapid.Byte().Draw(rt, "byte")
		}
		s.write("p/.git/index", string(data))
		if _, err := r.Tracked(); err != nil {
			wantInvalid(t, err, "index")
		}
	})
}

func BenchmarkTracked(b *testing.B) {
	s := newScratch(b)
	s.repo("p")
	s.fill("p", numbered("src/package/file%06d.go", 100_000))
	r := s.open("p")
	for b.Loop() {
		_, err := r.Tracked()
		must(b, err)
	}
}
