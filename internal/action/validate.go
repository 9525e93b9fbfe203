package action

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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

// ValidateStrict also refuses what looks like a slip for a known action, since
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
	if slices.Contains(named, name) {
		if hasArg {
			return fmt.Errorf("%s takes no argument", name)
		}
		return missingArg(name)
	}
	if len(name) > 64 {
		return nil
	}
	nearest := slices.MinFunc(named, func(a, b Kind) int { return distance(name, a) - distance(name, b) })
	slips := 1
	if len(nearest) > len(Deploy) {
		slips = 2
	}
	oneWord := !strings.ContainsAny(unquote(text), " \t")
	if distance(name, nearest) <= slips || oneWord && strings.HasPrefix(string(name), "change_") {
		return fmt.Errorf("unknown action %q; did you mean %q?", name, nearest)
	}
	return nil
}

// distance counts the insertions, deletions, replacements and swaps between two names.
func distance(a, b Kind) int {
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
					d[i][j] = min(d[i][j], d[i-2][j-2]+1)
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
