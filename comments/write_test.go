package comments

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestBlockReadsAsAPersonWouldWriteIt(t *testing.T) {
	h := Handoff{
		Brief: "Fixed: see ```x```", Commit: "0123456",
		Verification: []Check{{Run: "go test ./...", Result: Passed, Tests: new(0)}},
		Authority:    Authority{Rules: Rules{Forbidden: []string{"edit:db/**"}}},
	}
	want := "````yaml handoff\nbrief: \"Fixed: see ```x```\"\n" + `commit: "0123456"
verification:
  - run: go test ./...
    result: passed
    tests: 0
authority:
  forbidden:
    - edit:db/**
` + "````\n"
	if got := h.Block(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestBlockReadsBack(t *testing.T) {
	handoffs := rapid.Custom(arbitraryHandoff)
	for seed := range 500 {
		want := handoffs.Example(seed)
		got, err := Read(want.Block())
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, want.Block())
		}
		if !reflect.DeepEqual(got, &want) {
			t.Fatalf("seed %d: wrote\n%s\nread back\n%s", seed, want.Block(), got.Block())
		}
	}
}

func TestBlockLosesOnlySurroundingSpace(t *testing.T) {
	got, err := Read(Handoff{Brief: " \ta  b\n "}.Block())
	if err != nil || got.Brief != "a  b" {
		t.Errorf("got %+v, %v", got, err)
	}
}

// awkwardText is never blank and has no space around it, like all text that Read returns.
func awkwardText() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{
		"a", "word", " ", "  ", `"`, "'", `\`, `\n`, "\n", "\r\n", "\t", "#", " #", ":", ": ", "`", "```", "\n```\n", "~~~",
		"0123456", "1e3", "true", "null", "~", "é", "e\u0301", "日本", "🙂", "\u00a0", "\u2028", "\ufeff", "\x1b", "\u0085", "\U000e0001",
		"-", "- ", "---", "...", ".", "/", "_", "[", "]", "{", "}", ",", "&", "*", "!", "|", ">", "%", "@", "?", "? ", "<<", "<!--", "-->",
	})
	return rapid.Custom(func(t *rapid.T) string {
		text := rapid.SampledFrom([]string{"", "a"}).Draw(t, "start") + strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(t, "pieces"), "")
		if text = strings.TrimSpace(text); text == "" {
			return "a"
		}
		return text
	})
}

// arbitraryHandoff fills fields by reflection, so that a new field is covered too.
func arbitraryHandoff(t *rapid.T) Handoff {
	actions := []string{"edit:db/**", "force_push", "run:echo \"a: b\" # c", "Do not modify `go.sum`", "*.sql", "true"}
	choices := map[string][]string{
		"Form": {string(FormBlock)}, "Status": {"done", "in_progress", "blocked"}, "Result": {"passed", "failed", "not_run"},
		"Kind": {"verified", "inference", "recommendation", "unverified"}, "Standing": {"agreed", "observed", "proposed"},
		"Commit": {"0123456", "1234e56", "abcdef0"}, "SHA256": {strings.Repeat("0", 64)}, "Base": {"main", "0123456", "null"},
		"Finds": {"nothing", "anything"},
		"Dir":   {".", "web app", "1.10"}, "Owners": {"**", "*.go", "{a,b}/c"},
		"Allowed": actions, "Forbidden": actions, "NeedsApproval": actions, "Performed": actions,
	}
	text := awkwardText()
	var fill func(v reflect.Value, name string)
	fill = func(v reflect.Value, name string) {
		switch v.Kind() {
		case reflect.Struct:
			for i := range v.NumField() {
				field := v.Type().Field(i).Name
				required := i == 0 || strings.Contains(" Status Brief Run Result Kind Blocker ", " "+field+" ")
				if v.Type().Field(i).Tag.Get("json") == "-" && field != "Form" {
					continue
				}
				if required || rapid.Bool().Draw(t, field) {
					fill(v.Field(i), field)
				}
			}
		case reflect.Slice:
			size := rapid.IntRange(1, 2).Draw(t, name)
			v.Set(reflect.MakeSlice(v.Type(), size, size))
			for _, item := range v.Seq2() {
				fill(item, name)
			}
		case reflect.Map:
			var globs []string
			fill(reflect.ValueOf(&globs).Elem(), name)
			v.Set(reflect.ValueOf(map[string][]string{text.Draw(t, name): globs}))
		case reflect.Pointer:
			v.Set(reflect.ValueOf(new(rapid.IntRange(0, 9999).Draw(t, name))))
		case reflect.Int:
			v.SetInt(1)
		case reflect.Bool:
			v.SetBool(true)
		default:
			if words := choices[name]; words != nil {
				v.SetString(rapid.SampledFrom(words).Draw(t, name))
			} else {
				v.SetString(text.Draw(t, name))
			}
		}
	}
	var h Handoff
	fill(reflect.ValueOf(&h).Elem(), "")
	return h
}
