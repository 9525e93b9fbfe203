package testrun

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

const hitsFile = "hits.jsonl"

// Hits lists what ran of a request's points, with paths as Cases gives them.
// read gives a file of the recorders' folder.
func Hits(in Input, request lang.Request, read func(name string) ([]byte, error)) ([]lang.Hit, error) {
	records, err := read(hitsFile)
	if err != nil {
		return nil, err
	}
	var hits []lang.Hit
	for line := range bytes.Lines(records) {
		var hit lang.Hit
		// A writer that was killed leaves half a line.
		if json.Unmarshal(line, &hit) == nil {
			hits = append(hits, hit)
		}
	}
	for _, l := range ecosystem.All {
		if l.Probing == nil || l.Probing.HitLog == "" {
			continue
		}
		log, err := read(l.Probing.HitLog)
		if err != nil {
			return nil, err
		}
		hits = append(hits, l.Probing.ReadHits(string(log), request, lang.NewTree(in.Files(), in.Read))...)
	}
	sources := newSources(in)
	isUnknown := func(point int) bool { return point < 0 || point >= len(request.Points) }
	for i := range hits {
		hit := &hits[i]
		hit.Points = slices.DeleteFunc(hit.Points, isUnknown)
		hit.Erased = slices.DeleteFunc(hit.Erased, isUnknown)
		hit.Copied = slices.DeleteFunc(hit.Copied, isUnknown)
		for j, test := range hit.Tests {
			hit.Tests[j].Path = sources.tracked(test.Path)
		}
		if path.IsAbs(hit.Unmapped) {
			hit.Unmapped = sources.relative(hit.Unmapped)
		}
	}
	return hits, nil
}

// RecordsSize measures the records of a step that is still running. They grow when a test starts or ends.
func RecordsSize(read func(name string) ([]byte, error)) (size int) {
	logs := []string{casesFile}
	for _, l := range ecosystem.All {
		if l.Recorder.Log != "" {
			logs = append(logs, l.Recorder.Log)
		}
	}
	for _, name := range logs {
		log, _ := read(name) // what cannot be read shows no progress
		size += len(log)
	}
	return size
}
