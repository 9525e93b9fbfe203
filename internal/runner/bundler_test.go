package runner_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/handoff-gate/handoff/internal/runner"
)

func TestBundlerInstallsGems(t *testing.T) {
	skipIfShort(t)
	needTool(t, "bundle")
	gem := t.TempDir()
	add("lib/dep.rb", "ONE = 1\n")(t, gem)
	add("dep.gemspec", `Gem::Specification.new("dep", "1.0") { |s| s.summary = "dep"; s.authors = ["dep"]; s.files = ["lib/dep.rb"] }`)(t, gem)
	build := exec.CommandContext(t.Context(), "gem", "build", "dep.gemspec")
	build.Dir = gem
	must(t, build.Run())
	archive, err := os.ReadFile(filepath.Join(gem, "dep-1.0.gem"))
	must(t, err)
	const info = "---\n1.0 |\n"
	mux := http.NewServeMux()
	mux.Handle("/versions", page("---\ndep 1.0 0\n"))
	mux.Handle("/info/dep", page(info))
	mux.Handle("/gems/dep-1.0.gem", page(string(archive)))
	registry := httptest.NewServer(mux)
	defer registry.Close()
	r := newRunner(t, runner.Options{SetupHosts: []string{registry.Listener.Addr().String()}})
	project := edits{add("Gemfile", fmt.Sprintf("source %q\ngem 'dep'\n", registry.URL)), add("try.rb", "require 'dep'\nexit ONE == 1\n")}
	allPass(t, r, project, "bundle exec ruby try.rb", "bundle install && ruby try.rb")

	a := attempt{edits: edits{add("Gemfile", "gem 'absent'\n")}, handoff: ran("bundle exec ruby try.rb"), blocks: "could_not_verify", never: "claim_refuted"}
	a.compare(t, a.verify(t, r, "node", project))
}
