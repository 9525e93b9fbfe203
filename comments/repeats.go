package comments

import (
	"slices"
	"strings"
)

// withoutRepeats keeps two copies of whatever stands more often in a row: one item, or a few in the same order.
// Further copies say nothing new, and what follows them is read as before. It overwrites its argument.
func withoutRepeats[T any](items []T, equal func(a, b *T) bool) []T {
	const longestRepeat = 8
	// matching counts, for each distance, the latest items that equal the one that far before them.
	var matching [longestRepeat + 1]int
	kept := items[:0]
	for _, item := range items {
		kept = append(kept, item)
		last := len(kept) - 1
		for distance := 1; distance <= min(last, longestRepeat); distance++ {
			if !equal(&kept[last], &kept[last-distance]) {
				matching[distance] = 0
				continue
			}
			matching[distance]++
			if matching[distance] == 2*distance {
				kept = kept[:len(kept)-distance]
				clear(matching[:])
				matching[distance] = distance
				break
			}
		}
	}
	return kept
}

// withoutRepeatedSentences shortens a long line that says the same again and again.
func withoutRepeatedSentences(text string) string {
	const longLineBytes = 2000
	if len(text) < longLineBytes {
		return text
	}
	all := sentences(text)
	kept := withoutRepeats(all, func(a, b *string) bool { return *a == *b })
	if len(kept) == len(all) {
		return text
	}
	return strings.Join(kept, " ")
}

// repeats reports whether two passages were written alike.
func (p *passage) repeats(other *passage) bool {
	if p.text != other.text || !slices.Equal(p.cells, other.cells) || p.header != other.header {
		return false
	}
	samePlace := p.heading == other.heading && p.depth == other.depth && p.subject == other.subject
	return samePlace && p.rule == other.rule && p.fenced == other.fenced && p.isSource == other.isSource
}
