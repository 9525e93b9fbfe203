package checks

import (
	"slices"
	"strings"
)

func filter[S ~[]T, T any](items S, keep func(T) bool) S {
	var kept S
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// all reports whether every item passes the test. It is true for no items.
func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

func firstNonEmpty[S ~[]T, T any](first, second S) S {
	if len(first) > 0 {
		return first
	}
	return second
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

// distinct keeps the first of each item. Unlike appendNew, it is quick for a long list.
func distinct[T comparable](items []T) []T {
	seen := map[T]bool{}
	return filter(items, func(item T) bool {
		isNew := !seen[item]
		seen[item] = true
		return isNew
	})
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
