package runner_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/handoff-gate/handoff/internal/runner"
)

const crateManifest = "[package]\nname = \"app\"\nversion = \"1.0.0\"\nedition = \"2021\"\n"

func TestCargoFetchesDependencies(t *testing.T) {
	t.Parallel()
	needTool(t, "cargo")
	var crate bytes.Buffer
	packed := gzip.NewWriter(&crate)
	archive := tar.NewWriter(packed)
	for name, text := range map[string]string{"Cargo.toml": "[package]\nname = \"half\"\nversion = \"1.0.0\"\n", "src/lib.rs": "pub const ONE: u8 = 1;\n"} {
		must(t, archive.WriteHeader(&tar.Header{Name: "half-1.0.0/" + name, Mode: 0o644, Size: int64(len(text))}))
		fmt.Fprint(archive, text)
	}
	must(t, archive.Close())
	must(t, packed.Close())
	mux := http.NewServeMux()
	registry := httptest.NewServer(mux)
	defer registry.Close()
	mux.Handle("/config.json", page(fmt.Sprintf(`{"dl": %q}`, registry.URL)))
	mux.Handle("/ha/lf/half", page(fmt.Sprintf(`{"name": "half", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, sha256.Sum256(crate.Bytes()))))
	mux.Handle("/half/1.0.0/download", page(crate.String()))

	allPass(t, newRunner(t, runner.Options{SetupHosts: []string{registry.Listener.Addr().String()}}), edits{
		add("Cargo.toml", crateManifest+"[dependencies]\nhalf = \"1\"\n"),
		add(".cargo/config.toml", fmt.Sprintf("[source.crates-io]\nreplace-with = \"own\"\n[source.own]\nregistry = \"sparse+%s/\"\n", registry.URL)),
		add("src/lib.rs", "pub const ONE: u8 = half::ONE;\n"),
	}, "cargo check")
}

func TestRustToolchainThatCannotBeFetchedGivesWay(t *testing.T) {
	skipIfShort(t)
	needTool(t, "rustup")
	empty := httptest.NewServer(http.NotFoundHandler())
	defer empty.Close()
	t.Setenv("RUSTUP_DIST_SERVER", empty.URL)
	r := newRunner(t, runner.Options{})
	project := edits{add("Cargo.toml", crateManifest), add("src/lib.rs", "\n"), add("rust-toolchain.toml", "[toolchain]\nchannel = \"1.999.0\"\n")}
	allPass(t, r, project, "cargo check")

	needsIt := attempt{
		edits:   append(project, replace("Cargo.toml", "edition", "rust-version = \"1.999\"\nedition")),
		handoff: ran("cargo check"), blocks: "could_not_verify", never: "claim_refuted", shows: []string{"Rust 1.999.0"},
	}
	needsIt.compare(t, needsIt.verify(t, r, "node", nil))
}
