package gather

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/checks"
)

func TestDoubtfulSecretsHideNoCertainOne(t *testing.T) {
	random := func(seed int) string { return fmt.Sprintf("%x", sha256.Sum256([]byte{byte(seed)}))[:36] }
	var text strings.Builder
	text.WriteString("```yaml handoff\nbrief: done\n```\n")
	for i := range 2 * maxSecrets {
		fmt.Fprintf(&text, "api_key = %q\n", random(i))
	}
	text.WriteString("ghp_" + random(255))

	revision, _ := ReadRevision(text.String())
	isCertain := func(s checks.Secret) bool { return !s.Generic }
	if len(revision.Secrets) != maxSecrets+1 || !slices.ContainsFunc(revision.Secrets, isCertain) {
		t.Errorf("got %+v", revision.Secrets)
	}
}
