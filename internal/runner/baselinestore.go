package runner

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// baselinesKept bounds the files of one repository. They last as long as a cache, since dependencies may drift.
const baselinesKept = 200

// A baselineStore is a folder with a file for each key. Any error only costs a run, so none is reported.
type baselineStore struct{ dir string }

func (s baselineStore) file(key string) string { return filepath.Join(s.dir, key+".json") }

func (s baselineStore) lock(ctx context.Context, key string) (unlock func(), err error) {
	return lockWork(ctx, filepath.Join(s.dir, key+".lock"))
}

// read gives the zero baseline for one that is missing, old or damaged.
func (s baselineStore) read(key string) (kept baseline) {
	info, err := os.Stat(s.file(key))
	if err != nil || time.Since(info.ModTime()) > cacheLife {
		return baseline{}
	}
	text, err := os.ReadFile(s.file(key))
	if err != nil || json.Unmarshal(text, &kept) != nil {
		return baseline{}
	}
	return kept
}

// write gives one file a name for each key. Each name appears whole or not at all.
func (s baselineStore) write(keys []string, kept baseline) {
	text, err := json.Marshal(kept)
	if err != nil || len(keys) == 0 {
		return
	}
	partial, err := os.CreateTemp(s.dir, "partial-")
	if err != nil {
		return
	}
	defer s.prune()
	defer os.Remove(partial.Name())
	_, err = partial.Write(text)
	if errors.Join(err, partial.Close()) != nil {
		return
	}
	s.remove(keys)
	for _, key := range keys {
		_ = os.Link(partial.Name(), s.file(key))
	}
}

func (s baselineStore) remove(keys []string) {
	for _, key := range keys {
		_ = os.Remove(s.file(key))
	}
}

// prune also removes, in time, what a process left when it died.
func (s baselineStore) prune() {
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, file := range files {
		if i >= baselinesKept || time.Since(file.ModTime()) > cacheLife {
			_ = os.Remove(filepath.Join(s.dir, file.Name()))
		}
	}
}
