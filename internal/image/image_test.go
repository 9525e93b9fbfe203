package image

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/handoff-gate/handoff/internal/egress"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build makes an image in which each plain file holds its own name.
func build(t *testing.T, arch string, layers ...[]tar.Header) v1.Image {
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch, Config: v1.Config{Env: []string{"A=b"}}})
	check(t, err)
	for _, headers := range layers {
		var data bytes.Buffer
		archive := tar.NewWriter(&data)
		for _, header := range headers {
			if header.Typeflag == 0 {
				header.Size = int64(len(header.Name))
			}
			check(t, archive.WriteHeader(&header))
			_, err := io.WriteString(archive, header.Name[:header.Size])
			check(t, err)
		}
		check(t, archive.Close())
		img, err = mutate.AppendLayers(img, static.NewLayer(data.Bytes(), types.DockerUncompressedLayer))
		check(t, err)
	}
	return img
}

func serve(t *testing.T) (server *httptest.Server, host string, push func(v1.Image) string) {
	server = httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	host = server.Listener.Addr().String()
	return server, host, func(img v1.Image) string {
		ref, err := name.ParseReference(host + "/tools:1")
		check(t, err)
		check(t, remote.Write(ref, img))
		return ref.String()
	}
}

func TestUnpack(t *testing.T) {
	server, host, push := serve(t)
	source := build(t, runtime.GOARCH, []tar.Header{
		{Name: "./bin/", Typeflag: tar.TypeDir, Mode: 0o500},
		{Name: "bin/first", Mode: 0o4700},
		{Name: "bin/second", Typeflag: tar.TypeLink, Linkname: "bin/first"},
		{Name: "device", Typeflag: tar.TypeChar},
		{Name: "etc/sub/old"}, {Name: "sh"},
	}, []tar.Header{
		{Name: "bin/.wh.first"}, {Name: "/etc/sub/new"}, {Name: "etc/.wh..wh..opq"},
		{Name: "sh", Typeflag: tar.TypeSymlink, Linkname: "/bin/second"},
	})
	ref, cache, transport := push(source), t.TempDir(), trusting(host)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if _, err := Unpack(t.Context(), ref, cache, transport); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if entries, _ := os.ReadDir(cache); len(entries) != 1 {
		t.Errorf("the cache holds %v", entries)
	}
	moved, err := Unpack(t.Context(), push(build(t, runtime.GOARCH)), cache, transport)
	check(t, err)

	server.Close()
	digest, err := source.Digest()
	check(t, err)
	img, err := Unpack(t.Context(), ref+"@"+digest.String(), cache, transport)
	check(t, err)
	got := map[string]string{}
	check(t, filepath.Walk(img.Root, func(file string, info fs.FileInfo, err error) error {
		check(t, err)
		text, _ := os.Readlink(file)
		if text == "" {
			content, _ := os.ReadFile(file)
			text = info.Mode().String() + string(content)
		}
		got[strings.TrimPrefix(file, img.Root)] = text
		return nil
	}))
	const dir = "drwxr-xr-x"
	if !maps.Equal(got, map[string]string{
		"": dir, "/bin": dir, "/etc": dir, "/etc/sub": dir, "/sh": "/bin/second",
		"/bin/second": "-rwxr-xr-xbin/first", "/etc/sub/new": "-rw-r--r--/etc/sub/new",
	}) || !slices.Equal(img.Env, []string{"A=b"}) || moved.Root == img.Root {
		t.Errorf("%+v holds %v; the moved tag gave %s", img, got, moved.Root)
	}
}

func TestRefusals(t *testing.T) {
	_, host, push := serve(t)
	outside := t.TempDir()
	link := tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: outside}
	for _, c := range []struct {
		image         v1.Image
		trusted, want string
	}{
		{build(t, runtime.GOARCH), "127.0.0.1:1", "not at a public address"},
		{build(t, "other"), host, "it is for linux/other"},
		{build(t, runtime.GOARCH, []tar.Header{{Name: "../file"}}), host, "escapes"},
		{build(t, runtime.GOARCH, []tar.Header{link, {Name: "link/file"}}), host, "escapes"},
	} {
		_, err := Unpack(t.Context(), push(c.image), outside, trusting(c.trusted))
		if left, _ := os.ReadDir(outside); err == nil || !strings.Contains(err.Error(), c.want) || len(left) > 0 {
			t.Errorf("want %q, got %v, leaving %v", c.want, err, left)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	img := build(t, runtime.GOARCH, []tar.Header{{Name: "one"}}, []tar.Header{{Name: "two"}})
	for limit, fits := range map[budget]bool{{6, 2}: true, {5, 2}: false, {6, 1}: false} {
		if err := flatten(t.Context(), img, filepath.Join(t.TempDir(), "root"), limit); (err == nil) != fits {
			t.Errorf("%+v: %v", limit, err)
		}
	}
}

func trusting(host string) http.RoundTripper {
	return egress.NewTransport(egress.Rules{Public: true, Trusted: []string{host}})
}

func TestCallsAtOnceAllGetTheImage(t *testing.T) {
	_, host, push := serve(t)
	ref := push(build(t, runtime.GOARCH, []tar.Header{{Name: "file"}}))
	for range 10 {
		cache := t.TempDir()
		var root string
		for _, state := range []string{"missing", "damaged"} {
			var wg sync.WaitGroup
			var once sync.Once
			for range 8 {
				wg.Go(func() {
					img, err := Unpack(t.Context(), ref, cache, trusting(host))
					if err != nil || !img.Seal.IsIntact() {
						t.Errorf("from a %s cache: got a damaged image, or %v", state, err)
					}
					once.Do(func() { root = img.Root })
				})
			}
			wg.Wait()
			check(t, os.Remove(filepath.Join(root, "file")))
		}
	}
}
