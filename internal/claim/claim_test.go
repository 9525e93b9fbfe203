package claim

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

func tests(reach Reach) Part { return Part{Topic: Check, Kind: lang.Test, Reach: reach} }

func TestParse(t *testing.T) {
	for text, want := range map[string][]Part{
		"Tests pass":                           {tests(Reach{})},
		"The full suite passes":                {tests(Reach{Extent: Whole})},
		"All 37 Playwright tests pass":         {tests(Reach{Extent: All, Count: 37, Tools: []string{"playwright"}})},
		"Frontend tests pass":                  {tests(Reach{Names: []string{"frontend"}})},
		"Tests pass on Linux and Windows":      {tests(Reach{Platforms: []string{"Linux", "Windows"}})},
		"Tests pass on Node 22":                {tests(Reach{Conditions: []string{"22"}})},
		"Unit and e2e tests pass":              {tests(Reach{Suite: "unit"}), tests(Reach{Suite: "e2e"})},
		"Tests pass and lint is clean":         {tests(Reach{}), {Topic: Check, Kind: lang.Lint}},
		"`TestParse` passes":                   {tests(Reach{Names: []string{"testparse"}})},
		"Added two tests; all pass":            {{Topic: Description}, tests(Reach{New: true})},
		"New tests in a.py cover tax and pass": {{Topic: Description}, tests(Reach{New: true})},
		"`test_tax` — confirms the rate":       {tests(Reach{Names: []string{"test_tax"}}), {Topic: Description}},
		"Tests pass with no breaking changes":  {tests(Reach{}), {Topic: Description}},
		"CI is green":                          {{Topic: GreenCI, Reach: Reach{InCI: true}}},
		"The new test fails without the fix":   {{Topic: FailsWithoutFix, Kind: lang.Test, Reach: Reach{New: true}}},
		"That failure is already on main":      {{Topic: OldFailure, Reach: Reach{HasExceptions: true}}},
		"Checked in the browser":               {{Topic: ByHand}},
		"Retries work with the test database":  {{Topic: Behaviour}},
	} {
		got := Parse(text)
		for i := range got {
			got[i].Text = ""
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s is read as %+v", text, got)
		}
	}
}

func TestAnyTextHasAPart(t *testing.T) {
	words := strings.Fields("all the new tests test pass fails on main without fix and , ; : ( ) ` `go vet` 12 3/4 " +
		"e2e unit Windows CI except no lint manually 95% coverage TestA a::b[ — テスト")
	texts := rapid.SliceOfN(rapid.SampledFrom(words), 0, 14)
	for seed := range 2000 {
		if text := strings.Join(texts.Example(seed), " "); len(Parse(text)) == 0 {
			t.Errorf("%q has no part", text)
		}
	}
}
