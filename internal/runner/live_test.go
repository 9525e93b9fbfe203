package runner

import (
	"strings"
	"testing"
)

func TestLiveLogEndsWithWhatItHeldBackUnlessItWasCut(t *testing.T) {
	filler := strings.Repeat("\n", maxLiveBytes-len("ghp_a1B2"))
	for text, want := range map[string]string{
		"ghp_a1B2":           "ghp_a1B2",
		filler + "ghp_a1B2c": "[the rest of the log will show with the verdict]",
	} {
		var log liveLog
		shown := ""
		stop := log.follow(func(text string) { shown += text })
		_, _ = log.Write([]byte(text))
		stop()
		if got := strings.TrimSpace(shown); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
