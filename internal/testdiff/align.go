package testdiff

import (
	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/handoff-gate/handoff/internal/syntax"
)

// maxCompared bounds the pairs that are tried when items are matched by their likeness.
const maxCompared = 40_000

// A match holds the places of one item in the old list and in the new. One is -1 if that list lacks it.
type match struct{ old, new int }

// align lists the items that are not the same in both lists, each with its counterpart if it has one.
func align(old, current []syntax.Item) (matches []match) {
	for _, hunk := range lcs.DiffLines(texts(old), texts(current)) {
		oldCount := hunk.End - hunk.Start
		newCount := hunk.ReplEnd - hunk.ReplStart
		next := hunk.ReplStart
		for i := hunk.Start; i < hunk.End; i++ {
			j := -1
			if oldCount == newCount {
				j = next
			} else if oldCount*newCount <= maxCompared {
				j = counterpart(old[i:hunk.End], current[:hunk.ReplEnd], next)
			}
			for ; next < j; next++ {
				matches = append(matches, match{-1, next})
			}
			matches = append(matches, match{i, j})
			next = max(next, j+1)
		}
		for ; next < hunk.ReplEnd; next++ {
			matches = append(matches, match{-1, next})
		}
	}
	return matches
}

// counterpart finds the new item that is most like the first old one, unless the next old one is more like it.
func counterpart(old, current []syntax.Item, from int) int {
	const leastLikeness = 0.5
	best, bestLikeness := -1, leastLikeness
	for j := from; j < len(current); j++ {
		score := likeness(old[0], current[j])
		isBetter := score > bestLikeness || (best < 0 && score == bestLikeness)
		if isBetter && (len(old) == 1 || likeness(old[1], current[j]) <= score) {
			best = j
			bestLikeness = score
		}
	}
	return best
}

func texts(items []syntax.Item) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = item.String()
	}
	return all
}

// likeness is the share of their tokens that two items have in common, from 0 to 1.
func likeness(a, b syntax.Item) float64 { return bagOf(a).likeness(bagOf(b)) }

// A bag counts an item's tokens.
type bag struct {
	counts map[string]int
	size   int
}

func bagOf(item syntax.Item) bag {
	b := bag{counts: map[string]int{}}
	for n := range item.Tokens() {
		if !n.Is(". :") {
			b.counts[n.Text]++
			b.size++
		}
	}
	return b
}

func (b bag) likeness(other bag) float64 {
	shared := 0
	for text, count := range b.counts {
		shared += min(count, other.counts[text])
	}
	return 2 * float64(shared) / float64(max(1, b.size+other.size))
}
