package comments

import (
	"fmt"
	"testing"
)

func TestCommands(t *testing.T) {
	for text, want := range map[string]string{
		"/handoff approve a1 b2":                     "[{approve [a1 b2]}]",
		"Looks fine.\r\n /Handoff  RUN 3f2a1c9 \r\n": "[{run [3f2a1c9]}]",
		"> /handoff approve a1\n\n/handoff recheck":  "[{recheck []}]",
		"/handoff":                                    "[{ []}]",
		"Try `/handoff approve a1`":                   "[]",
		"```\n/handoff approve a1\n```":               "[]",
		"<!--\n/handoff approve a1\n-->":              "[]",
		"ok <!--\n/handoff approve a1\n-->":           "[]",
		"/handoffs approve a1":                        "[]",
		"On Monday, a bot wrote:\n\n/handoff recheck": "[]",
	} {
		if got := fmt.Sprint(Commands(text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
