package comments

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func textsIn(t testing.TB, dir string) map[string]string {
	names, _ := filepath.Glob(filepath.Join(dir, "*.md"))
	if len(names) == 0 {
		t.Fatalf("no texts in %s", dir)
	}
	texts := map[string]string{}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		texts[name] = string(text)
	}
	return texts
}

func TestCorpus(t *testing.T) {
	t.Run("own", func(t *testing.T) { score(t, "testdata/texts") })
	t.Run("conformance", func(t *testing.T) {
		dir := os.Getenv("HANDOFF_CONFORMANCE_DIR")
		if dir == "" {
			t.Skip("HANDOFF_CONFORMANCE_DIR is not set")
		}
		score(t, filepath.Join(dir, "corpus", "cases"))
	})
}

func score(t *testing.T, dir string) {
	type check struct{ Run, Claimed string }
	right, of := map[string]float64{}, map[string]float64{}
	tally := func(measure string, counts, good bool) {
		if counts {
			of[measure]++
			if good {
				right[measure]++
			}
		}
	}
	for name, text := range textsIn(t, dir) {
		var label struct {
			Claims    bool
			Checks    []check
			Prose     int `json:"prose_claims"`
			Forbidden int
			Blockers  int `json:"human_blockers"`
		}
		data, _ := os.ReadFile(strings.TrimSuffix(name, ".md") + ".json")
		if err := json.Unmarshal(data, &label); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		h, err := Read(text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if h == nil {
			h = &Handoff{}
		}
		var found []check
		for _, c := range h.Verification {
			found = append(found, check{c.Run, string(c.Result)})
			tally("precision", true, slices.Contains(label.Checks, found[len(found)-1]))
		}
		for _, c := range label.Checks {
			tally("recall", true, slices.Contains(found, c))
		}
		if len(found) > 0 && !label.Claims {
			t.Errorf("%s: invented %v", name, found)
		}
		present := func(measure string, labelled int, read bool) {
			tally(measure, labelled > 0 || read, labelled > 0 && read)
		}
		present("prose", label.Prose, slices.ContainsFunc(h.Claims, func(c Claim) bool { return c.Kind == KindVerified }))
		present("forbidden", label.Forbidden, len(h.Authority.Forbidden)+len(h.Next.Forbidden) > 0)
		present("blockers", label.Blockers, slices.ContainsFunc(h.Blockers, func(b Blocker) bool { return b.NeedsHuman }))
	}
	for measure, goal := range map[string]float64{"precision": 0.97, "recall": 0.92, "prose": 0.85, "forbidden": 0.85, "blockers": 0.9} {
		got := right[measure] / max(of[measure], 1)
		if t.Logf("%s %.2f", measure, got); got < goal {
			t.Errorf("%s is below %.2f", measure, goal)
		}
	}
}

func TestTextsReadTheSameHoweverTheyAreSaved(t *testing.T) {
	for name, text := range textsIn(t, "testdata/texts") {
		want, _ := Read(text)
		for how, saved := range map[string]string{
			"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
			"a BOM":           "\ufeff" + text,
			"trailing spaces": strings.ReplaceAll(text, "\n", " \n"),
			"NFD":             norm.NFD.String(text),
			"an indent":       "    " + strings.ReplaceAll(text, "\n", "\n    "),
		} {
			if got, err := Read(saved); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s with %s: got %+v, %v; want %+v", name, how, got, err, want)
			}
		}
		if want != nil {
			if back, err := Read(want.Block()); err != nil || !reflect.DeepEqual(back.Verification, want.Verification) {
				t.Errorf("%s as a block: got %+v, %v", name, back, err)
			}
		}
	}
}
