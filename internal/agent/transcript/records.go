package transcript

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxRecord = 6 << 20   // after its long strings are shortened
	keptEnd   = 512 << 10 // of each end of a long string
	maxWindow = 32 << 20  // zstd's levels up to 20
	zstdMagic = "\x28\xb5\x2f\xfd"
	cutMark   = " [… the middle of a very long text is left out …] "
)

type fileFacts struct {
	skipped int
	sha256  string
}

// eachRecord hands visit each line that is a JSON object, until it returns false.
// What is taken from a record keeps the whole line in memory, unless it is cloned.
func eachRecord(ctx context.Context, path string, visit func(gjson.Result) bool) (fileFacts, error) {
	// A pipe could not be read twice.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fileFacts{}, fmt.Errorf("transcript %s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return fileFacts{}, err
	}
	defer file.Close()
	sum := sha256.New()
	raw := bufio.NewReader(io.TeeReader(file, sum))
	var in io.Reader = raw
	if magic, _ := raw.Peek(len(zstdMagic)); string(magic) == zstdMagic {
		unpacked, err := zstd.NewReader(raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return fileFacts{}, err
		}
		defer unpacked.Close()
		in = unpacked
	}
	skipped, err := readRecords(ctx, transform.NewReader(in, unicode.BOMOverride(transform.Nop)), visit)
	if err != nil {
		return fileFacts{}, fmt.Errorf("read %s: %w", path, err)
	}
	return fileFacts{skipped, hex.EncodeToString(sum.Sum(nil))}, nil
}

func readRecords(ctx context.Context, from io.Reader, visit func(gjson.Result) bool) (skipped int, err error) {
	in := bufio.NewReaderSize(from, 256<<10)
	for ended := false; !ended && ctx.Err() == nil; {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			var long longLine
			for long.add(line); errors.Is(err, bufio.ErrBufferFull); long.add(line) {
				line, err = in.ReadSlice('\n')
			}
			line = long.kept
		}
		if ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && !ended {
			return skipped, err
		}
		switch line = bytes.TrimSpace(line); {
		case len(line) == 0:
		case line[0] != '{' || len(line) > maxRecord || !json.Valid(line):
			skipped++
		case !visit(gjson.Parse(string(line))):
			return skipped, nil
		}
	}
	return skipped, ctx.Err()
}

// A longLine collects a line of JSON, but of a very long string only the two ends.
type longLine struct {
	kept              []byte
	start             int // of the open string
	inString, escaped bool
	cut               bool
}

func (l *longLine) add(piece []byte) {
	for _, b := range piece {
		if len(l.kept) > 2*maxRecord {
			return
		}
		switch {
		case l.escaped:
			l.escaped = false
		case l.inString && b == '\\':
			l.escaped = true
		case b == '"':
			if l.cut {
				l.mend()
			}
			l.inString, l.start = !l.inString, len(l.kept)+1
		}
		l.kept = append(l.kept, b)
		if l.inString && len(l.kept)-l.start > 3*keptEnd {
			l.kept, l.cut = append(l.kept[:l.start+keptEnd], l.kept[len(l.kept)-keptEnd:]...), true
		}
	}
}

// mend moves the cut to between lines or words, so that it splits neither an escape nor a secret.
func (l *longLine) mend() {
	head, tail := string(l.kept[l.start:l.start+keptEnd]), string(l.kept[l.start+keptEnd:])
	head = strings.TrimRight(head[:max(strings.LastIndexAny(head, ` \`), 0)], `\`)
	tail = strings.TrimLeft(tail, `\`)
	from := strings.Index(tail, `\n`)
	if from < 0 {
		from = strings.IndexAny(tail, ` \`)
	}
	if from < 0 {
		from = len(tail)
	}
	tail = afterOpenKey(tail[len(strings.TrimRight(tail[:from], `\`)):])
	l.kept, l.cut = append(l.kept[:l.start], head+cutMark+tail...), false
}

// afterOpenKey drops the rest of a private key whose first line was cut away, by which it is known.
func afterOpenKey(text string) string {
	if end := strings.Index(text, "-----END"); end >= 0 && !strings.Contains(text[:end], "-----BEGIN") {
		return text[end:]
	}
	return text
}

// tail gives the last whole lines of text that fit in limit bytes.
func tail(text string, limit int) string {
	text = strings.TrimRight(text, "\r\n")
	if len(text) > limit {
		_, text, _ = strings.Cut(text[len(text)-limit-1:], "\n")
		text = strings.TrimSuffix("…\n"+afterOpenKey(text), "\n")
	}
	return strings.Clone(text)
}

// textOf joins content, which is a string or a list of blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var parts []string
	for _, block := range content.Array() {
		if text := block.Get("text"); text.Exists() {
			parts = append(parts, text.Str)
		} else if strings.Contains(block.Get("type").Str, "image") {
			parts = append(parts, "[image]")
		}
	}
	return strings.Join(parts, "\n")
}

func startsWithAny(text string, starts ...string) bool {
	text = strings.TrimSpace(text)
	for _, start := range starts {
		if strings.HasPrefix(text, start) {
			return true
		}
	}
	return false
}
