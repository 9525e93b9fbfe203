package golang

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/build"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

//go:embed record/cover.sh
var coverScript string

var probing = lang.Probing{
	Title:       "Go",
	NotProduct:  regexp.MustCompile(`\.pb(\.gw)?\.go$|(^|/)(zz_generated[^/]*|magefile\.go|mocks?/.*)$`),
	Declaration: regexp.MustCompile(`^(package|import|type|const) |^var [^=]*$`),
	Incidental: regexp.MustCompile(`^(make|panic|cancel|time\..*|runtime\..*|errors\.New|fmt\.(Errorf|Print.*)|` +
		`os\.(Mkdir.*|WriteFile|OpenFile|Chmod|Remove.*)|strconv\.(Parse|Format).*|context\.With.*)$|` +
		`\.(R?Lock|R?Unlock|Close|Stop|Grow|Flush|Sync|Helper|Set\w*Deadline)$`),
	OnlyFunctionsRun: true,
	Negated:          "!(%s)",
	Dropped:          "if false { %s }", // its variables and imports are still used
	IsForOtherBuild:  isForOtherBuild,
	HitLog:           "go/hits",
	ReadHits:         readProfiles,
}

func isForOtherBuild(file string, content []byte) bool {
	plain := build.Default
	plain.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	isBuilt, err := plain.MatchFile(".", path.Base(file))
	return err != nil || !isBuilt
}

// writeProbe tells the shim of a probe, and the folders whose coverage is wanted.
func writeProbe(request lang.Request) map[string]string {
	if !request.IsProbe {
		return nil
	}
	var dirs []string
	for _, point := range request.Points {
		if path.Ext(point.Path) == ".go" {
			dirs = lang.AppendNew(dirs, path.Join(request.Root, path.Dir(point.Path)))
		}
	}
	return map[string]string{
		"go/probe.sh": fmt.Sprintf("covered_dirs=(%s)\nspare_seconds=%d\n", lang.QuoteAll(dirs), request.SpareSeconds),
		"go/cover.sh": coverScript,
	}
}

// readProfiles reads cover profiles. Before each stands "test TITLE FOLDER", where a title of * means all the tests.
// Those that ran alone come after the whole package's, and take its place if "all" follows them.
func readProfiles(log string, request lang.Request, tree *lang.Tree) (hits []lang.Hit) {
	modules := moduleDirs(tree)
	points := map[string][]int{}
	for i, point := range request.Points {
		points[point.Path] = append(points[point.Path], i)
	}
	whole := 0
	for line := range strings.Lines(log) {
		line = strings.TrimSuffix(line, "\n")
		if heading, found := strings.CutPrefix(line, "test "); found {
			var test lang.Wanted
			test.Title, test.Path, _ = strings.Cut(heading, " ")
			if test.Title == "*" {
				test.Title = ""
				whole = len(hits)
			}
			hits = append(hits, lang.Hit{Language: "Go", Tests: []lang.Wanted{test}})
			continue
		}
		if len(hits) == 0 {
			continue
		}
		if line == "all" {
			for _, alone := range hits[whole+1:] {
				isTheirs := func(point int) bool { return slices.Contains(alone.Points, point) }
				hits[whole].Points = slices.DeleteFunc(hits[whole].Points, isTheirs)
			}
			continue
		}
		file, holds := readBlock(line)
		last := &hits[len(hits)-1]
		for _, i := range points[packageDir(modules, file)] {
			if holds(request.Points[i]) {
				last.Points = append(last.Points, i)
			}
		}
	}
	return hits
}

// readBlock reads a line such as "example.com/shop/tax.go:3.20,5.2 1 1". The file is empty for any other line.
func readBlock(line string) (file string, holds func(lang.Point) bool) {
	colon := strings.LastIndexByte(line, ':')
	var start, end [2]int
	_, err := fmt.Sscanf(line[colon+1:], "%d.%d,%d.%d", &start[0], &start[1], &end[0], &end[1])
	if err != nil || colon < 0 {
		return "", nil
	}
	return line[:colon], func(point lang.Point) bool {
		at := []int{point.Line, point.Column}
		return slices.Compare(start[:], at) <= 0 && slices.Compare(at, end[:]) < 0
	}
}
