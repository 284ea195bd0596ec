// Package spelling finds the word that a mistyped one was meant as.
package spelling

import "strings"

// Nearest returns the known word that was most likely meant, or "".
func Nearest(word string, known []string) (best string) {
	const longest = 64
	if len(word) < 2 || len(word) > longest {
		return ""
	}
	word = strings.ToLower(word)
	// A shared start ranks between one slip and two.
	const oneSlip, sharedStart, twoSlips = 2, 3, 4
	least := twoSlips + 1
	for _, candidate := range known {
		rank := oneSlip * Distance(word, candidate)
		if strings.HasPrefix(word, candidate) || strings.HasPrefix(candidate, word) {
			rank = min(rank, sharedStart)
		} else if rank > len(word) {
			continue
		}
		if rank < least {
			best, least = candidate, rank
		}
	}
	return best
}

// Distance counts the insertions, deletions, replacements and swaps from a to b.
func Distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
