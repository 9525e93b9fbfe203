package transcript

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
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

// A fileSummary describes a file that was read to its end.
type fileSummary struct {
	skipped int
	sha256  string
}

// eachRecord hands visit each line that is a JSON object, until it returns false.
// What is taken from a record keeps the whole line in memory, unless it is cloned.
func eachRecord(ctx context.Context, path string, visit func(gjson.Result) bool) (fileSummary, error) {
	// A pipe could not be read twice.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fileSummary{}, fmt.Errorf("transcript %s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return fileSummary{}, err
	}
	defer file.Close()
	sum := sha256.New()
	raw := bufio.NewReader(io.TeeReader(file, sum))
	var in io.Reader = raw
	if magic, _ := raw.Peek(len(zstdMagic)); string(magic) == zstdMagic {
		unpacked, err := zstd.NewReader(raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return fileSummary{}, err
		}
		defer unpacked.Close()
		in = unpacked
	}
	skipped, err := readRecords(ctx, transform.NewReader(in, unicode.BOMOverride(transform.Nop)), visit)
	if err != nil {
		return fileSummary{}, fmt.Errorf("read %s: %w", path, err)
	}
	return fileSummary{skipped, hex.EncodeToString(sum.Sum(nil))}, nil
}

func readRecords(ctx context.Context, from io.Reader, visit func(gjson.Result) bool) (skipped int, err error) {
	in := bufio.NewReaderSize(from, 256<<10)
	for ended := false; !ended && ctx.Err() == nil; {
		line, err := readLine(in)
		ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !ended {
			return skipped, err
		}
		line = bytes.TrimSpace(line)
		switch {
		case len(line) == 0:
		case line[0] != '{' || len(line) > maxRecord || !json.Valid(line):
			skipped++
		case !visit(gjson.Parse(string(line))):
			return skipped, nil
		}
	}
	return skipped, ctx.Err()
}

// readLine reads a line of any length in bounded memory.
func readLine(in *bufio.Reader) ([]byte, error) {
	piece, err := in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return piece, err
	}
	var line longLine
	line.add(piece)
	for errors.Is(err, bufio.ErrBufferFull) {
		piece, err = in.ReadSlice('\n')
		line.add(piece)
	}
	return line.kept, err
}

// A longLine collects a line of JSON. It keeps only the two ends of a very long string.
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
				l.cleanCut()
			}
			l.inString = !l.inString
			l.start = len(l.kept) + 1
		}
		l.kept = append(l.kept, b)
		if l.inString && len(l.kept)-l.start > 3*keptEnd {
			l.kept = append(l.kept[:l.start+keptEnd], l.kept[len(l.kept)-keptEnd:]...)
			l.cut = true
		}
	}
}

// cleanCut moves the cut to between lines or words, so that it splits neither an escape nor a secret.
func (l *longLine) cleanCut() {
	head := string(l.kept[l.start : l.start+keptEnd])
	head = strings.TrimRight(head[:max(strings.LastIndexAny(head, ` \`), 0)], `\`)
	tail := strings.TrimLeft(string(l.kept[l.start+keptEnd:]), `\`)
	from := strings.Index(tail, `\n`)
	if from < 0 {
		from = strings.IndexAny(tail, ` \`)
	}
	if from < 0 {
		from = len(tail)
	}
	tail = dropPartialKey(tail[len(strings.TrimRight(tail[:from], `\`)):])
	l.kept = append(l.kept[:l.start], head+cutMark+tail...)
	l.cut = false
}

// dropPartialKey drops the rest of a private key whose first line was cut off: no scanner would find it.
func dropPartialKey(text string) string {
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
		text = strings.TrimSuffix("…\n"+dropPartialKey(text), "\n")
	}
	return strings.Clone(text)
}

// head gives the first whole words of text that fit in limit bytes.
func head(text string, limit int) string {
	if len(text) > limit {
		text = text[:max(strings.LastIndexAny(text[:limit], " \n"), 0)] + " […]"
	}
	return strings.Clone(text)
}

// blockText reads a block of content, which may be a plain string.
func blockText(block gjson.Result) string { return cmp.Or(block.Str, block.Get("text").Str) }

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

func startsWithAny(text string, prefixes ...string) bool {
	text = strings.TrimSpace(text)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
