package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
)

type release struct {
	*httptest.Server
	files fstest.MapFS
}

// serveRelease lays a release out as GoReleaser and GitHub do.
func serveRelease(t *testing.T, tag string, program []byte) release {
	var archive bytes.Buffer
	compressed := must(gzip.NewWriterLevel(&archive, gzip.NoCompression))
	packed := tar.NewWriter(compressed)
	err := packed.AddFS(fstest.MapFS{"handoff": {Data: program, Mode: 0o755}})
	if err := errors.Join(err, packed.Close(), compressed.Close()); err != nil {
		t.Fatal(err)
	}
	name := fmt.Sprintf("handoff_%s_%s_%s.tar.gz", tag[1:], runtime.GOOS, runtime.GOARCH)
	sums := fmt.Sprintf("%064d  handoff_%s_plan9_mips.tar.gz\n%x  %s\n", 0, tag[1:], sha256.Sum256(archive.Bytes()), name)
	files := fstest.MapFS{}
	for _, folder := range []string{"download/" + tag, "latest/download"} {
		files[folder+"/"+name] = &fstest.MapFile{Data: archive.Bytes()}
		files[folder+"/checksums.txt"] = &fstest.MapFile{Data: []byte(sums)}
	}
	server := httptest.NewServer(http.FileServerFS(files))
	t.Cleanup(server.Close)
	return release{server, files}
}

func (r release) tamper() {
	for name, file := range r.files {
		if strings.HasSuffix(name, ".tar.gz") {
			file.Data = bytes.Replace(file.Data, []byte("released"), []byte("tampered"), 1)
		}
	}
}

var releasedProgram = []byte("#!/bin/sh\necho \"the released program: $1, token $(cat)\"\n")

func TestInstallScript(t *testing.T) {
	t.Parallel()
	r := serveRelease(t, "v1.2.3", releasedProgram)
	dir := t.TempDir()
	d := desk{t, "../..", append(os.Environ(), "HANDOFF_RELEASES_URL="+r.URL, "HANDOFF_INSTALL_DIR="+dir)}
	d.sh(`sh scripts/install.sh v9.9.9 || echo "status $?"`, "no release", "status 3")
	d.sh(`sh <scripts/install.sh; "$HANDOFF_INSTALL_DIR/handoff" version`, "the released program: version")
	r.tamper()
	d.sh(`sh scripts/install.sh v1.2.3 || echo "status $?"; "$HANDOFF_INSTALL_DIR/handoff"`,
		"does not match its checksum", "status 1", "the released program")
}

func TestActionFindsItsProgram(t *testing.T) {
	t.Parallel()
	s := newProject(t, nil)
	pull := s.open("fix", "", map[string]string{"a.txt": "a"})
	r := serveRelease(t, "v1.2.3", releasedProgram)
	// A small program stands in the source's place, so that the build is quick.
	source := t.TempDir()
	d := desk{t, source, os.Environ()}
	d.sh(`mkdir -p cmd/handoff; cp -r ` + must(filepath.Abs("../../scripts")) + ` .; echo 'module example.com/small' >go.mod`)
	d.write("cmd/handoff/main.go", `package main; func main() { println("the first build") }`)
	step := func(cache, ref string, status int, piece string) string {
		t.Helper()
		job := s.newJob(pull.Head(), "HANDOFF_ACTION_BINARY=", "RUNNER_TOOL_CACHE="+cache, "HANDOFF_RELEASES_URL="+r.URL,
			"HANDOFF_ACTION_REPOSITORY=acme/handoff", "HANDOFF_ACTION_REF="+ref, "HANDOFF_ACTION_TOKEN=given", "GOOS=plan9")
		job.Source = source
		return s.step(job, pull, status, piece).Log
	}
	cache := t.TempDir()
	step(cache, "v1.2.3", 0, "the released program: action, token given")
	step(cache, "main", 0, "Building Handoff")
	if log := step(cache, "v9.9.9", 0, "the first build"); strings.Contains(log, "Building") {
		t.Error("the same source was built twice")
	}
	d.write("cmd/handoff/main.go", `package main; func main() { println("the second build") }`)
	step(cache, "main", 0, "the second build")
	r.tamper()
	step(cache, "v1.2.3", 0, "the released program")
	if log := step(t.TempDir(), "v1.2.3", 2, "does not match its checksum"); strings.Contains(log, "program:") {
		t.Error("it ran a program that does not match its checksum")
	}
}

func TestNpmPackages(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	r := serveRelease(t, "v1.2.3", releasedProgram)
	d := desk{t, t.TempDir(), append(os.Environ(), "SOURCE="+must(filepath.Abs("../..")), "npm_config_cache="+t.TempDir())}
	for name, file := range r.files {
		d.write(filepath.Base(name), string(file.Data))
	}
	d.sh(`"$SOURCE/packaging/npm.sh" v1.2.3 . packages; mkdir home
		npm install --global --prefix home --offline --install-links --no-audit ./packages/*; rm -r packages
		home/bin/handoff version`, "the released program: version")
}
