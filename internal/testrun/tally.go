package testrun

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type counts struct{ passed, failed, skipped int }

func (c *counts) add(o counts) {
	c.passed += o.passed
	c.failed += o.failed
	c.skipped += o.skipped
}

// outOf builds counts for runners that print a total in place of the passes.
func outOf(total, failed, skipped int) counts {
	return counts{max(total-failed-skipped, 0), failed, skipped}
}

// failure is a Failure as a reader found it.
type failure struct {
	name    string
	message []string
	trace   []string // lines that may name its file, the best first
	pkg     string   // tells apart files of one name
	load    bool
}

// tally sums the runs in one output.
type tally struct {
	all, top, leaves counts // they differ where tests nest
	seen             bool   // a runner was recognised
	ran              bool   // a test ran
	counted          bool   // a runner gave complete counts
	partial          bool   // tests ran that the counts leave out
	failures         []failure
}

func (t *tally) count(c counts) { t.countNested(c, c, c) }

func (t *tally) countNested(all, top, leaves counts) {
	t.all.add(all)
	t.top.add(top)
	t.leaves.add(leaves)
	t.seen = true
	t.counted = t.counted || all != counts{}
	t.ran = t.ran || leaves.passed+all.failed > 0
}

// uncounted notes that an unknown number of tests ran.
func (t *tally) uncounted() { t.seen, t.ran, t.partial = true, true, true }

func (t *tally) fail(f failure) {
	t.seen = true
	if len(t.failures) < 2*maxFailures { // leaves room for those printed twice
		t.failures = append(t.failures, f)
	}
}

// adopt replaces the console's incomplete counts with those of report files.
func (t *tally) adopt(files *tally) {
	if !files.counted || files.all.failed < t.all.failed {
		t.seen = t.seen || files.seen
		return
	}
	if len(t.failures) > 0 {
		files.failures = t.failures
	}
	*t = *files
}

func (t *tally) totals() []int {
	if t.partial || !t.counted && len(t.failures) > 0 {
		return nil
	}
	var totals []int
	for _, c := range []counts{t.all, t.top, t.leaves} {
		totals = append(totals, c.passed, c.passed+c.failed, c.passed+c.failed+c.skipped)
	}
	slices.Sort(totals)
	return slices.Compact(totals)
}

var figure = regexp.MustCompile(`(\d+) ([a-z]+)`)

// figures reads a summary such as "1 failed, 2 passed" by word.
func figures(summary string) map[string]int {
	found := map[string]int{}
	for _, m := range figure.FindAllStringSubmatch(summary, -1) {
		found[m[2]] += number(m[1])
	}
	return found
}

// number is 0 for anything but a plausible count.
func number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

// after returns the lines between line i and the next match of end, up to a
// limit that keeps reading linear.
func after(lines []string, i int, end *regexp.Regexp) []string {
	rest := lines[i+1 : min(i+200, len(lines))]
	if n := slices.IndexFunc(rest, end.MatchString); n >= 0 {
		return rest[:n]
	}
	return rest
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func reversed(lines []string) []string {
	lines = slices.Clone(lines)
	slices.Reverse(lines)
	return lines
}
