package jvm

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

// Maven and Gradle find out what they need only while they build. So setup rehearses each
// of a check's builds, with a filter that matches no test, and then deletes what the build wrote.
//
// rehearsalScript goes before such a build, which is then started as `rehearse PATTERN COMMAND...`.
// PATTERN matches the output of a download that failed.
var rehearsalScript = `untracked() { git -C "$top" ls-files -z --others --directory; }
rehearse() {
	top=$(git rev-parse --show-toplevel) log=$(mktemp) before=$(mktemp) status=0
	untracked >"$before"
	"${@:2}" 2>&1 | tee "$log" || status=$?
	untracked | LC_ALL=C comm -z -13 "$before" - | (cd "$top"; xargs -0 rm -rf --)
	if [ $status = 0 ] || [ $status -ge 126 ] || grep -qE "$1" "$log"; then return $status; fi
	return ` + strconv.Itoa(lang.ExitUnfinished) + `
}
` + proxyScript

// proxyScript finds the proxy, and has Java trust its authority. Java reads no file of certificates but its own.
const proxyScript = `proxy=${HTTPS_PROXY#*//}
if [ -n "${` + lang.AuthorityVariable + `:-}" ]; then
	store=$(mktemp) java=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')
	cat "$java/lib/security/cacerts" >"$store"
	"$java/bin/keytool" -importcert -noprompt -alias handoff -file "$` + lang.AuthorityVariable + `" \
		-keystore "$store" -storepass changeit
	trust="-Djavax.net.ssl.trustStore=$store -Djavax.net.ssl.trustStorePassword=changeit"
	export JAVA_TOOL_OPTIONS="${JAVA_TOOL_OPTIONS:-} $trust"
fi
`

// jdkScript links $link to the oldest installed JDK of version $wanted or later, unless the default will do.
// It fails if that is not $wanted itself, because a later JDK can break a project's plugins.
const jdkScript = `version() { sed -n 's/^JAVA_VERSION="\(1\.\)\?\([0-9]*\).*/\2/p' "$1/release" 2>/dev/null || true; }
default=${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")")}
if [ ! -e "$link" ] && [ "0$(version "$default")" -ge "$wanted" ]; then exit; fi
candidates() {
	for jdk in "${default%/*}"/* /usr/lib/jvm/*; do
		if [ -x "$jdk/bin/javac" ] && [ "0$(version "$jdk")" -ge "$wanted" ]; then echo "$(version "$jdk") $jdk"; fi
	done
}
if read -r found jdk < <(candidates | sort -n); then mkdir -p "${link%/*}"; ln -sfn "$jdk" "$link"; fi
[ "$found" = "$wanted" ] || { echo "error: JDK $wanted is not installed"; exit 1; }`

// declaredJava matches the ways in which Maven, Gradle and version managers name a version of Java.
var declaredJava = regexp.MustCompile(`(?m)(?:<(?:maven\.compiler\.)?(?:release|source|target)>|` +
	`<(?:java|jdk)[.-]?[vV]ersion>|<requireJavaVersion>\s*<version>\[?|JavaLanguageVersion\.of\(|jvmToolchain\(|` +
	`JavaVersion\.VERSION_|^java[= ](?:[a-z]+-)?|\A)(\d\d)\b`)

// mavenProfiles often hold the settings for a later Java, which apply only if that is the one in use.
var mavenProfiles = regexp.MustCompile(`(?s)<profiles>.*</profiles>`)

func install(p *lang.Planner) []lang.Command {
	if p.Unconfined {
		return nil // the build fetches what it needs by itself
	}
	builds := slices.Concat(installForMaven(p), installForGradle(p))
	if len(builds) == 0 {
		return nil
	}
	return append(chooseJDK(p), builds...)
}

// defaultHome is the value of JAVA_HOME. CI's runners always set it, so builds and tests rely on it.
const defaultHome = `${JAVA_HOME:-$(readlink -f "$(command -v javac)" | sed 's,/bin/javac$,,')}`

// readBuildFiles makes the build files part of the commands' keys, and returns their text.
func readBuildFiles(p *lang.Planner) (texts []string) {
	for _, file := range p.Files {
		name := path.Base(file)
		isBuildFile := lang.OneOf(name, "pom.xml gradle.properties gradle.lockfile .java-version .sdkmanrc") ||
			strings.HasSuffix(name, ".gradle") || strings.HasSuffix(name, ".gradle.kts")
		inSources := strings.Contains("/"+file, "/src/test/") || strings.Contains("/"+file, "/src/it/")
		isSettings := strings.Contains("/"+file, "/.mvn/") || strings.Contains("/"+file, "/gradle/")
		switch {
		case inSources:
		case isBuildFile && !lang.IsAuxiliary(path.Dir(file)):
			texts = append(texts, string(p.Manifest(".", file)))
		case isBuildFile, isSettings && lang.OneOf(path.Ext(name), ".properties .toml .xml .config"):
			p.Manifest(".", file)
		}
	}
	return texts
}

// chooseJDK switches to a newer JDK if the build files name a version that the default is too old for.
func chooseJDK(p *lang.Planner) []lang.Command {
	wanted := ""
	for _, text := range readBuildFiles(p) {
		for _, m := range declaredJava.FindAllStringSubmatch(mavenProfiles.ReplaceAllString(text, ""), -1) {
			wanted = max(wanted, m[1]) // each has two digits
		}
	}
	if wanted == "" {
		p.SetEnv(`JAVA_HOME="` + defaultHome + `"`)
		return nil
	}
	link := lang.ToolsDir + "/jdk-" + wanted
	p.AddPath(link + "/bin")
	p.SetEnv(`JAVA_HOME="$(readlink "` + link + `" || echo "` + defaultHome + `")"`)
	choose := lang.FetchTool("choosing Java "+wanted, `wanted=`+wanted+` link="`+link+`"; `+jdkScript)
	p.Cacheable = slices.Insert(p.Cacheable, 0, choose) // before the builds that use it
	return []lang.Command{choose}
}

// testFolders goes in a rehearsal's script, and so in its key: a module's first test needs more downloads.
func testFolders(p *lang.Planner) (folders []string) {
	for _, file := range p.Files {
		if module, _, found := strings.Cut("/"+file, "/src/test/"); found {
			folders = lang.AppendNew(folders, module)
		}
	}
	return folders
}

// buildRoot is the nearest folder from dir upward that has one of the files.
func buildRoot(p *lang.Planner, dir string, names ...string) (root string, found bool) {
	for _, root := range lang.Upward(dir) {
		if p.Has(root, names...) {
			return root, true
		}
	}
	return "", false
}

// launcher is the command that starts a call's build tool: the project's wrapper script, or the tool itself.
func launcher(p *lang.Planner, call lang.Call, dir string) string {
	program := call.Program()
	if !strings.HasSuffix(program, "w") {
		return program
	}
	root, found := buildRoot(p, dir, program)
	if !found {
		return strings.TrimSuffix(program, "w")
	}
	return "bash ./" + strings.Repeat("../", len(lang.Upward(dir))-len(lang.Upward(root))) + program
}
