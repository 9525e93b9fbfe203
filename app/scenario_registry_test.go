package app

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/handoff-gate/handoff/internal/sandbox/limit"
)

// A scenarioRegistry serves npm packages, images, and any path under /held/.
type scenarioRegistry struct {
	host     string
	requests scenarioLog
	released chan struct{}
}

func (s *scenario) startRegistry(args []string) {
	r, mux := &scenarioRegistry{released: make(chan struct{})}, http.NewServeMux()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintln(&r.requests, request.URL.Path)
		mux.ServeHTTP(w, request)
	}))
	s.ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})
	mux.Handle("/v2/", registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	mux.HandleFunc("/held/", func(_ http.ResponseWriter, request *http.Request) {
		select {
		case <-r.released:
		case <-request.Context().Done():
		}
	})
	if dir := s.arguments(args, 0, 1)[0]; dir != "" {
		packages, err := os.ReadDir(s.ts.MkAbs(dir))
		s.ts.Check(err)
		for _, p := range packages {
			s.servePackage(mux, server.URL, p.Name(), s.files(dir+"/"+p.Name()))
		}
	}
	r.host, s.registry = server.Listener.Addr().String(), r
	s.ts.Setenv("REGISTRY", r.host)
	s.server.stop()
	s.server.settings.SetupHosts = []string{r.host}
	s.server.start()
}

func (s *scenario) servePackage(mux *http.ServeMux, url, name string, files map[string]string) {
	content := fstest.MapFS{}
	for path, text := range files {
		content["package/"+path] = &fstest.MapFile{Data: []byte(text), Mode: 0o755}
	}
	var tarball bytes.Buffer
	zip := gzip.NewWriter(&tarball)
	_, err := zip.Write(s.archive(content))
	s.ts.Check(err)
	s.ts.Check(zip.Close())
	var manifest map[string]any
	s.ts.Check(json.Unmarshal([]byte(files["package.json"]), &manifest))
	sum, version := sha512.Sum512(tarball.Bytes()), fmt.Sprint(manifest["version"])
	manifest["dist"] = map[string]string{"tarball": url + "/" + name + ".tgz", "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
	mux.HandleFunc("/"+name+".tgz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(tarball.Bytes()) })
	mux.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"name": name, "dist-tags": map[string]string{"latest": version}, "versions": map[string]any{version: manifest}})
	})
}

func (s *scenario) archive(files fstest.MapFS) []byte {
	for path := range files {
		for i := strings.LastIndexByte(path, '/'); i > 0; i = strings.LastIndexByte(path[:i], '/') {
			files[path[:i]] = &fstest.MapFile{Mode: os.ModeDir | 0o755}
		}
	}
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	s.ts.Check(archive.AddFS(files))
	s.ts.Check(archive.Close())
	return data.Bytes()
}

// pushImage builds an image of this machine's bash, its libraries and a folder.
func (s *scenario) pushImage(args []string) {
	args = s.arguments(args, 2, 2)
	needed, err := exec.Command("bash", "-c", `echo /bin/bash; ldd /bin/bash | grep -o '/[^ ]*'`).Output()
	s.ts.Check(err)
	files := fstest.MapFS{}
	for path := range strings.FieldsSeq(string(needed)) {
		data, err := os.ReadFile(path)
		s.ts.Check(err)
		files[path[1:]] = &fstest.MapFile{Data: data, Mode: 0o755}
	}
	for path, text := range s.files(args[1]) {
		files[path] = &fstest.MapFile{Data: []byte(text), Mode: 0o755}
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: v1.Config{Env: []string{"PATH=/opt/bin:/bin"}}})
	s.ts.Check(err)
	image, err = mutate.AppendLayers(image, static.NewLayer(s.archive(files), types.DockerUncompressedLayer))
	s.ts.Check(err)
	ref, err := name.ParseReference(s.registry.host + "/" + args[0])
	s.ts.Check(err)
	s.ts.Check(remote.Write(ref, image))
}

func (s *scenario) downloads([]string)        { s.printf("%s", s.registry.requests.String()) }
func (s *scenario) releaseDownloads([]string) { close(s.registry.released) }

func scenarioCondition(condition string) (bool, error) {
	if condition != "cgroups" {
		return false, fmt.Errorf("unknown condition %q", condition)
	}
	group, err := limit.New(limit.Limits{Memory: 1 << 30, Processes: 100})
	if err != nil {
		return false, err
	}
	return group.HasCgroups(), group.Close()
}
