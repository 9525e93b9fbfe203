// Package seal notices damage to a folder that is kept for later, such as a cache.
// It guards against crashes, bad disks and mistakes, and not against someone who can write there.
package seal

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// fileName is the seal's own file, at the top of the folder.
const fileName = "handoff-seal"

var (
	// ErrMissing means that a folder has no seal that can be read.
	ErrMissing = errors.New("it has no seal")
	// ErrBroken means that a folder has changed since it was sealed.
	ErrBroken = errors.New("its files have changed")
)

// A Depth says how much of a folder a seal covers.
type Depth int

const (
	// Listing covers the names, modes, sizes and times of the files.
	Listing Depth = iota
	// Contents also covers their bytes. A power cut can lose those and keep the listing.
	Contents
)

// A Seal describes a folder as it was when it was complete.
type Seal struct {
	dir    string
	record record
}

type record struct {
	// Made tells a folder from a later one at the same path.
	Made     int64      `json:"made"`
	Depth    Depth      `json:"depth"`
	Except   Exceptions `json:"except"`
	Listing  uint32     `json:"listing"`
	Contents uint32     `json:"contents"`
}

// Exceptions say what may change in a sealed folder.
type Exceptions struct {
	// Names are entries at its top.
	Names []string `json:"names,omitempty"`
	// TimesOf is the extension of files whose time may change.
	TimesOf string `json:"times_of,omitempty"`
}

// Write seals a folder.
func Write(dir string, depth Depth) (Seal, error) { return WriteExcept(dir, depth, Exceptions{}) }

// WriteExcept seals part of a folder.
func WriteExcept(dir string, depth Depth, except Exceptions) (Seal, error) {
	listing, contents, err := sum(dir, depth, except)
	if err != nil {
		return Seal{}, fmt.Errorf("seal %s: %w", dir, err)
	}
	r := record{Made: time.Now().UnixNano(), Depth: depth, Except: except, Listing: listing, Contents: contents}
	text, _ := json.Marshal(r) // plain data cannot fail
	return Seal{dir, r}, os.WriteFile(filepath.Join(dir, fileName), text, 0o600)
}

// Open returns a folder's seal, if the listing still matches it. It reads no other file.
func Open(dir string) (Seal, error) {
	s, err := read(dir)
	if err != nil {
		return Seal{}, err
	}
	if err := s.compare(Listing); err != nil {
		return Seal{}, err
	}
	if !s.isCurrent() {
		return Seal{}, ErrMissing // it was revoked, or its folder replaced, during the comparison
	}
	return s, nil
}

func read(dir string) (Seal, error) {
	s := Seal{dir: dir}
	text, err := os.ReadFile(filepath.Join(dir, fileName))
	if err != nil || json.Unmarshal(text, &s.record) != nil {
		return Seal{}, ErrMissing
	}
	return s, nil
}

// IsIntact compares all that the seal covers. A folder that has been made again since is not intact.
func (s Seal) IsIntact() bool { return s.isCurrent() && s.compare(s.record.Depth) == nil }

func (s Seal) isCurrent() bool {
	current, err := read(s.dir)
	return err == nil && current.record.Made == s.record.Made
}

func (s Seal) compare(depth Depth) error {
	listing, contents, err := sum(s.dir, depth, s.record.Except)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBroken, err)
	}
	if listing != s.record.Listing || (depth == Contents && contents != s.record.Contents) {
		return ErrBroken
	}
	return nil
}

// Revoke keeps the folder from being opened again, unless it has been made again since.
func (s Seal) Revoke() {
	if s.isCurrent() {
		Remove(s.dir)
	}
}

// Remove takes away a folder's seal.
func Remove(dir string) { _ = os.Remove(filepath.Join(dir, fileName)) } // it may have none
