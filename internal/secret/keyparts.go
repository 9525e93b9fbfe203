package secret

import (
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/regexp"
)

// keyGap is how much other output may come between two lines of a private key.
const keyGap = 4 << 10

var (
	keyMarker = regexp.MustCompile(`-----(?i:(BEGIN|END)[ A-Z0-9_-]{0,100}?PRIVATE KEY(?: BLOCK)?)-----`)
	// keyToken matches an escaped line end, a header such as that of an encrypted key, or some base64.
	keyToken = regexp.MustCompile(`\\[nr]|((?:Proc-Type|DEK-Info|Version|Comment): [^\s\\]*)|([A-Za-z0-9+/]+=*)`)
	// keyLineEnd follows the last line of a key, which may be short.
	keyLineEnd = regexp.MustCompile(`^(?:\s*$|[ \t]*[\r\n"']|\\[nr]|\s*-)`)
	wordOrSize = regexp.MustCompile(`^(?:[A-Z]?[a-z]+|[A-Z]+|\d+)$`)
)

// findKeyParts finds the lines of private keys one by one, so it needs only one of a key's markers.
// open is the end of the last part of a key that may go on after the text, or 0.
func findKeyParts(text string) (parts []match, open int) {
	markers := keyMarker.FindAllStringSubmatchIndex(text, -1)
	begun := false
	previousEnd := 0
	for i, marker := range markers {
		isStart := strings.EqualFold(text[marker[2]:marker[3]], "BEGIN")
		switch {
		case isStart && i == len(markers)-1:
			found, end := keyBody(text, marker[1])
			parts = append(parts, found...)
			if len(text)-end < keyGap {
				open = end
			}
		case isStart:
			found, _ := keyBody(text[:markers[i+1][0]], marker[1])
			parts = append(parts, found...)
		case !begun:
			found, _ := keyBody(text[:marker[0]], previousEnd+cutKeyStart(text[previousEnd:marker[0]]))
			parts = append(parts, found...)
		}
		begun = isStart
		previousEnd = marker[1]
	}
	return parts, open
}

// keyBody lists the key's lines that follow from, and says where the last part of the key ends.
func keyBody(text string, from int) (parts []match, end int) {
	end = from
	afterLine := false
	for at := from; at-end < keyGap; {
		m := keyToken.FindStringSubmatchIndex(text[at:])
		if m == nil {
			break
		}
		start := at + m[0]
		at += m[1]
		token := text[start:at]
		isBase64 := m[4] >= 0
		isWholeLine := isBase64 && keyMaterial.MatchString(token) && !hexOrUUID.MatchString(token)
		mayBeLastLine := isBase64 && afterLine && len(token)%4 == 0 && !wordOrSize.MatchString(token)
		switch {
		case isWholeLine, mayBeLastLine && isNextLine(text[end:start]) && keyLineEnd.MatchString(text[at:]):
			parts = append(parts, match{start: start, end: at})
			afterLine = isWholeLine
			end = at
		case m[2] >= 0 && len(parts) == 0:
			end = at
		}
	}
	return parts, end
}

// isNextLine reports whether a gap leads no further than the next line that is not empty.
func isNextLine(gap string) bool {
	_, rest, _ := strings.Cut(gap, "\n")
	return !strings.Contains(strings.TrimLeft(rest, " \t\r\n"), "\n")
}

// cutKeyStart finds the first of the lines of key material with which a text ends.
func cutKeyStart(text string) int {
	// The end marker's own line, a checksum and the key's last line may all be short.
	const shortLines = 3
	lines := strings.SplitAfter(text, "\n")
	start := len(text)
	for i, line := range slices.Backward(lines) {
		if i < len(lines)-shortLines && !keyMaterial.MatchString(line) {
			break
		}
		start -= len(line)
	}
	return start
}
