package receipt

import (
	"fmt"
	"regexp"
)

// maxCarried leaves room for the words around an envelope in a check run's text.
const maxCarried = 58_000

var (
	carried = regexp.MustCompile("(?m)^```json receipt\r?\n(\\{.*\\})\r?\n```")
	linked  = regexp.MustCompile(`\[Download the receipt\]\((https?://[^\s)]+)\)`)
)

// GateText is the part of the gate that carries an envelope if it fits, and links to it if the server has a public URL.
func GateText(envelope []byte, link, keyLink string) string {
	text := "### Receipt\n\nThis verdict is signed. To check it offline: `handoff receipt verify FILE --key PUB`.\n\n"
	if link != "" {
		text += fmt.Sprintf("[Download the receipt](%s) · [Public key](%s)\n\n", link, keyLink)
	}
	switch {
	case len(envelope) <= maxCarried:
		text += fmt.Sprintf("<details><summary>The envelope</summary>\n\n```json receipt\n%s\n```\n\n</details>\n", envelope)
	case link == "":
		text += "It is too large to show here. Set `HANDOFF_PUBLIC_URL` on the server to get a link to it.\n"
	}
	return text
}

// InGate finds what GateText put there. Either may be empty.
func InGate(text string) (envelope []byte, link string) {
	if m := carried.FindStringSubmatch(text); m != nil {
		envelope = []byte(m[1])
	}
	if m := linked.FindStringSubmatch(text); m != nil {
		link = m[1]
	}
	return envelope, link
}
