package mask

import (
	"strings"
	"sync"
)

const (
	// lead is how far before its clue a pattern's match may start.
	lead     = 64
	lineEnds = "\r\n"
)

// suspect is a stretch of text that is worth a format's pattern.
type suspect struct {
	*format
	Span
}

type clue struct {
	text   string
	format int
}

// clueIndex finds the clues that start with two bytes, so that one pass looks for all.
type clueIndex struct {
	bucketOf [1 << 16]uint8
	// The first bucket is empty.
	buckets [][]clue
}

// pair is the same for either case of a letter.
func pair(a, b byte) uint16 { return uint16(a|0x20)<<8 | uint16(b|0x20) }

var indexClues = sync.OnceValue(func() *clueIndex {
	index := &clueIndex{buckets: [][]clue{nil}}
	for i, f := range formats {
		for _, text := range f.clues {
			bucket := &index.bucketOf[pair(text[0], text[1])]
			if *bucket == 0 {
				*bucket, index.buckets = uint8(len(index.buckets)), append(index.buckets, nil)
			}
			index.buckets[*bucket] = append(index.buckets[*bucket], clue{text, i})
		}
	}
	return index
})

// suspects returns what follows each clue: up to the end of its line, or for a block, of the text.
func suspects(text string) (list []suspect) {
	index, covered := indexClues(), make([]int, len(formats))
	for i := 0; i+1 < len(text); i++ {
		bucket := index.bucketOf[pair(text[i], text[i+1])]
		if bucket == 0 {
			continue
		}
		for _, c := range index.buckets[bucket] {
			if i < covered[c.format] || len(text)-i < len(c.text) || !strings.EqualFold(text[i:i+len(c.text)], c.text) {
				continue
			}
			s := suspect{&formats[c.format], Span{max(i-lead, 0), len(text)}}
			s.Start += strings.LastIndexAny(text[s.Start:i], lineEnds) + 1
			if end := strings.IndexAny(text[i:], lineEnds); end >= 0 && !s.block {
				s.End = i + end
			}
			list, covered[c.format] = append(list, s), s.End
		}
	}
	return list
}

// hasClue is true of any text for a format that has none.
func (f *format) hasClue(text string) bool {
	text = strings.ToLower(text)
	for _, c := range f.clues {
		if strings.Contains(text, c) {
			return true
		}
	}
	return len(f.clues) == 0
}
