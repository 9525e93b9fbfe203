package runner_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/handoff-gate/handoff/internal/runner"
)

func pom(name, more string) string {
	return "<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>" + name +
		"</artifactId><version>1</version><packaging>pom</packaging>" + more + "</project>\n"
}

// A project of packaging "pom" runs no plugin in the phase "test", so the mirror needs only its parent.
func TestMavenFetchesFromTheOperatorsMirror(t *testing.T) {
	skipIfShort(t)
	needTool(t, "mvn")
	var downloads atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("GET /example/parent/1/parent-1.pom", func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		fmt.Fprint(w, pom("parent", ""))
	})
	mirror := httptest.NewServer(mux)
	defer mirror.Close()
	home := t.TempDir()
	must(t, os.Mkdir(filepath.Join(home, ".m2"), 0o755))
	settings := "<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>" + mirror.URL + "</url></mirror></mirrors></settings>"
	must(t, os.WriteFile(filepath.Join(home, ".m2/settings.xml"), []byte(settings), 0o600))
	t.Setenv("HOME", home)
	t.Setenv("MVNW_REPOURL", "")
	r := newRunner(t, runner.Options{Caches: t.TempDir()})
	project := edits{add("pom.xml", pom("app", "<parent><groupId>example</groupId><artifactId>parent</artifactId><version>1</version></parent>"))}

	// The second differs from the command that is cached, and so is rehearsed on top of the cache.
	allPass(t, r, project, "mvn -B test", "mvn test -Dlevel=2")
	if got := downloads.Load(); got != 1 {
		t.Errorf("%d downloads, want one, by the default branch", got)
	}
	for name, a := range map[string]attempt{
		"a parent that is not published": {
			edits: edits{replace("pom.xml", ">parent<", ">absent<")}, handoff: ran("mvn test"), blocks: "could_not_verify", never: "claim_refuted",
		},
		"a goal that setup cannot see": {
			edits: edits{add("goal", "example:plugin:1:check")}, handoff: ran("mvn test $(cat goal)"), blocks: "could_not_verify", never: "claim_refuted",
		},
		"a build that is broken": {
			edits: edits{replace("pom.xml", "</project>", "<modules><module>gone</module></modules></project>")}, handoff: ran("mvn test"), blocks: "claim_refuted", never: "could_not_verify",
		},
	} {
		t.Run(name, func(t *testing.T) { a.compare(t, a.verify(t, r, "node", project)) })
	}
}

func TestGradleFetchesDependencies(t *testing.T) {
	skipIfShort(t)
	needTool(t, "gradle")
	mux := http.NewServeMux()
	mux.Handle("/example/dep/1/dep-1.pom", page(strings.Replace(pom("dep", ""), ">pom<", ">jar<", 1)))
	mux.Handle("/example/dep/1/dep-1.jar", zipped(map[string]string{"dep.txt": ""}))
	registry := httptest.NewServer(mux)
	defer registry.Close()
	r := newRunner(t, runner.Options{SetupHosts: []string{registry.Listener.Addr().String()}})
	project := edits{add("src/main/java/App.java", "class App {}\n"), add("build.gradle", fmt.Sprintf(`apply plugin: "java"
repositories { maven { url = %q; if (it.hasProperty("allowInsecureProtocol")) allowInsecureProtocol = true } }
dependencies { implementation "example:dep:1" }
`, registry.URL))}
	allPass(t, r, project, "test ! -e build && gradle assemble")

	a := attempt{edits: edits{replace("build.gradle", ":dep:", ":absent:")}, handoff: ran("gradle assemble"), blocks: "could_not_verify", never: "claim_refuted"}
	a.compare(t, a.verify(t, r, "node", project))
}

// The cache already holds the link to the later JDK when the run's own setup looks for one.
func TestLaterJDKStandsIn(t *testing.T) {
	skipIfShort(t)
	empty := httptest.NewServer(http.NotFoundHandler())
	defer empty.Close()
	t.Setenv("MVNW_REPOURL", empty.URL)
	jdks := t.TempDir()
	for _, version := range []string{"17", "99"} {
		add(version+"/release", `JAVA_VERSION="`+version+`.0.1"`+"\n")(t, jdks)
		must(t, os.Mkdir(filepath.Join(jdks, version, "bin"), 0o755))
		must(t, os.WriteFile(filepath.Join(jdks, version, "bin/javac"), []byte("#!/bin/sh\necho "+version), 0o755))
		add(version+"/lib/jvm.cfg", "")(t, jdks)
		t.Setenv("PATH", os.Getenv("PATH")+":"+filepath.Join(jdks, version, "bin"))
	}
	t.Setenv("JAVA_HOME", filepath.Join(jdks, "17"))
	project := edits{add("pom.xml", "<java.version>98</java.version>\n"), add("mvnw", "javac | grep 99\n")}
	allPass(t, newRunner(t, runner.Options{Caches: t.TempDir()}), append(project, func(t *testing.T, dir string) {
		must(t, os.Chmod(filepath.Join(dir, "mvnw"), 0o755))
	}), "./mvnw compile")
}
