package seal

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
)

// maxContentBytes bounds the reading, since a sandbox can make sparse files of any size.
const maxContentBytes = 4 << 30

// A summer adds up the checksums of one folder.
type summer struct {
	depth             Depth
	untimed           string
	listing, contents uint32
	bytesLeft         int64
	buffer            []byte
}

func sum(dir string, depth Depth, except Exceptions) (listing, contents uint32, err error) {
	s := summer{depth: depth, untimed: except.TimesOf, bytesLeft: maxContentBytes, buffer: make([]byte, 0, 32<<10)}
	err = s.addFolder(dir, append([]string{fileName}, except.Names...))
	return s.listing, s.contents, err
}

func (s *summer) addFolder(dir string, skip []string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return ignoreOutOfReach(err)
	}
	entries, err := folder.Readdir(0)
	if err := errors.Join(ignoreOutOfReach(err), folder.Close()); err != nil {
		return err
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries {
		if slices.Contains(skip, entry.Name()) {
			continue
		}
		s.addEntry(entry)
		if entry.IsDir() {
			err = s.addFolder(dir+"/"+entry.Name(), nil)
		} else if entry.Mode().IsRegular() && s.depth == Contents {
			err = s.addContent(dir + "/" + entry.Name())
		}
		if err != nil {
			return err
		}
	}
	s.listing = crc32.Update(s.listing, crc32.IEEETable, []byte("/"))
	return nil
}

// addEntry leaves out the time of the last change of status, which a new hard link moves.
func (s *summer) addEntry(entry fs.FileInfo) {
	line := append(s.buffer[:0], entry.Name()...)
	line = binary.BigEndian.AppendUint32(line, uint32(entry.Mode()))
	if !entry.IsDir() {
		line = binary.AppendVarint(line, entry.Size())
	}
	isUntimed := s.untimed != "" && strings.HasSuffix(entry.Name(), s.untimed)
	if !entry.IsDir() && !isUntimed {
		line = binary.AppendVarint(line, entry.ModTime().UnixNano())
	}
	s.listing = crc32.Update(s.listing, crc32.IEEETable, line)
}

func (s *summer) addContent(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return ignoreOutOfReach(err)
	}
	defer file.Close()
	for s.bytesLeft > 0 {
		n, err := file.Read(s.buffer[:min(int64(cap(s.buffer)), s.bytesLeft)])
		s.contents = crc32.Update(s.contents, crc32.IEEETable, s.buffer[:n])
		s.bytesLeft -= int64(n)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ignoreOutOfReach passes over what can never be read by its path. That is no sign of damage.
func ignoreOutOfReach(err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENAMETOOLONG) {
		return nil
	}
	return err
}
