package receipt

import (
	"fmt"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// maxEmbeddedBytes leaves room for the words around an envelope in a check run's text.
const maxEmbeddedBytes = 58_000

var (
	embedded = regexp.MustCompile("(?m)^```json receipt\r?\n(\\{.*\\})\r?\n```")
	linked   = regexp.MustCompile(`\[Download the receipt\]\((https?://[^\s)]+)\)`)
)

// GateText is the part of the gate that contains the envelope, if it fits, and links to it, if there is a link.
func GateText(envelope []byte, link, keyLink string) string {
	text := "### Receipt\n\nThis verdict is signed. To check it offline: `handoff receipt verify FILE --key PUB`.\n\n"
	if link != "" {
		text += fmt.Sprintf("[Download the receipt](%s) · [Public key](%s)\n\n", link, keyLink)
	}
	switch {
	case len(envelope) <= maxEmbeddedBytes:
		text += "<details><summary>The envelope</summary>\n\n" +
			"```json receipt\n" + string(envelope) + "\n```\n\n</details>\n"
	case link == "":
		text += "It is too large to show here. Set `HANDOFF_PUBLIC_URL` on the server to get a link to it.\n"
	}
	return text
}

// InGate finds what GateText put there. Either may be empty.
func InGate(text string) (envelope []byte, link string) {
	if m := embedded.FindStringSubmatch(text); m != nil {
		envelope = []byte(m[1])
	}
	if m := linked.FindStringSubmatch(text); m != nil {
		link = m[1]
	}
	return envelope, link
}
