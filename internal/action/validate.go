package action

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"
)

// Validate refuses an empty entry, a missing argument and a bad glob.
func Validate(text string) error {
	if unquote(text) == "" {
		return errors.New("the action is empty")
	}
	for _, a := range Parse(text) {
		if a.Kind.takesArg() && a.Arg == "" {
			return missingArg(a.Kind)
		}
		if a.Kind == Edit || a.Kind == Delete {
			if err := checkGlob(a.Arg); err != nil {
				return err
			}
		}
	}
	return nil
}

// ValidateStrict also refuses what looks like a typo for a known action, since
// it would count as free text and restrict nothing.
func ValidateStrict(text string) error {
	if err := Validate(text); err != nil {
		return err
	}
	for _, a := range Parse(text) {
		switch {
		case a.Kind == Text:
			return checkSpelling(text)
		case a.ConcernsPaths() && strings.Contains(a.Arg, ", ") && !strings.Contains(a.Arg, "{"):
			return fmt.Errorf("%s: takes one glob; give each its own entry", a.Kind)
		}
	}
	return nil
}

// Patterns counts the globs and other patterns in an entry. One sentence may hold many.
func Patterns(text string) (count int) {
	for _, a := range Parse(text) {
		if a.Kind.takesArg() {
			count++
		}
	}
	return count
}

func missingArg(k Kind) error {
	example := map[Kind]string{Edit: "src/**", Delete: "src/**", Run: "make deploy", Tool: "browser"}[k]
	return fmt.Errorf("%s needs an argument, as in %q", k, Action{k, example})
}

func checkSpelling(text string) error {
	name, _, hasArg := split(text)
	if slices.Contains(namedKinds, name) {
		if hasArg {
			return fmt.Errorf("%s takes no argument", name)
		}
		return missingArg(name)
	}
	if len(name) > 64 {
		return nil
	}
	nearest := slices.MinFunc(namedKinds, func(a, b Kind) int { return distance(name, a) - distance(name, b) })
	maxTypos := 1
	if len(nearest) > len(Deploy) {
		maxTypos = 2
	}
	oneWord := !strings.ContainsAny(unquote(text), " \t")
	if distance(name, nearest) <= maxTypos || (oneWord && strings.HasPrefix(string(name), "change_")) {
		return fmt.Errorf("unknown action %q; did you mean %q?", name, nearest)
	}
	return nil
}

// distance counts the insertions, deletions, replacements and swaps between two names.
func distance(a, b Kind) int { return edlib.OSADamerauLevenshteinDistance(string(a), string(b)) }
