// Package image turns a public OCI image into a folder that a sandbox can use
// as its root, with no container daemon.
package image

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/handoff-gate/handoff/internal/seal"
)

const (
	rootDir = "root"
	envFile = "env.json"
)

// Image is an unpacked image. Runs share Root, so mount it read-only. Its
// links may be absolute: on the host, read it only through os.Root.
type Image struct {
	Root string
	Env  []string // NAME=value
	Seal seal.Seal
}

// Unpack pulls ref anonymously, unless cacheDir holds its digest undamaged. A
// cached ref that names a digest needs no network. Calls may run concurrently.
func Unpack(ctx context.Context, ref, cacheDir string, transport http.RoundTripper) (Image, error) {
	img, err := pull(ctx, strings.TrimSpace(ref), cacheDir, transport)
	if err != nil {
		return Image{}, fmt.Errorf("pull the image %q: %w", ref, err)
	}
	return img, nil
}

func pull(ctx context.Context, ref, cacheDir string, transport http.RoundTripper) (Image, error) {
	reference, err := name.ParseReference(ref)
	if err != nil {
		return Image{}, err
	}
	if digest, err := v1.NewHash(reference.Identifier()); err == nil {
		if img, err := load(folderFor(cacheDir, digest)); err == nil {
			return img, nil
		}
	}
	found, err := remote.Get(reference, remote.WithContext(ctx), remote.WithTransport(transport),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	if err != nil {
		return Image{}, err
	}
	dir := folderFor(cacheDir, found.Digest)
	if img, err := load(dir); err == nil {
		return img, nil
	}
	source, err := found.Image()
	if err != nil {
		return Image{}, err
	}
	if err := store(ctx, source, dir); err != nil {
		return Image{}, err
	}
	return load(dir)
}

func folderFor(cacheDir string, digest v1.Hash) string {
	return filepath.Join(cacheDir, digest.Hex+"-"+runtime.GOARCH)
}

func load(dir string) (Image, error) {
	sealed, err := seal.Open(dir)
	if err != nil {
		return Image{}, err
	}
	env, err := os.ReadFile(filepath.Join(dir, envFile))
	if err != nil {
		return Image{}, err
	}
	img := Image{Root: filepath.Join(dir, rootDir), Seal: sealed}
	err = json.Unmarshal(env, &img.Env)
	return img, err
}

// store makes dir appear whole or not at all.
func store(ctx context.Context, source v1.Image, dir string) error {
	config, err := source.ConfigFile()
	if err != nil {
		return err
	}
	if config.OS != "linux" || config.Architecture != runtime.GOARCH {
		return fmt.Errorf("it is for %s/%s, not linux/%s", config.OS, config.Architecture, runtime.GOARCH)
	}
	env, err := json.Marshal(config.Config.Env)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := flatten(ctx, source, filepath.Join(partial, rootDir), budget{maxBytes, maxEntries}); err != nil {
		return err
	}
	err = errors.Join(os.WriteFile(filepath.Join(partial, envFile), env, 0o644), os.Chmod(partial, 0o755))
	if err != nil {
		return err
	}
	if _, err := seal.Write(partial, seal.Contents); err != nil {
		return err
	}
	return install(partial, dir)
}

// install moves a complete image to dir, in place of a damaged one.
func install(complete, dir string) error {
	// Without the lock, a call could take another's new folder for the damaged one that it saw.
	lock := flock.New(filepath.Dir(dir), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return err
	}
	damaged := complete + "-damaged"
	defer os.RemoveAll(damaged)
	defer lock.Close()
	if _, err := load(dir); err == nil {
		return nil // another call was first
	}
	if err := os.Rename(dir, damaged); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.Rename(complete, dir)
}
