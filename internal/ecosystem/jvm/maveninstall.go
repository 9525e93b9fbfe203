package jvm

import (
	"path"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	// mavenSettings sends Maven through the proxy, and to the operator's mirror. Maven reads
	// neither from the environment. Every version runs .mavenrc, which turns it offline without a proxy.
	mavenSettings = `mkdir -p ~/.m2; printf %s "${MVNW_REPOURL:-}" >~/.m2/handoff-mirror
cat >~/.m2/handoff.xml <<END
<settings><proxies>
$(for p in http https; do
	echo "<proxy><id>$p</id><protocol>$p</protocol><host>${proxy%:*}</host><port>${proxy#*:}</port></proxy>"
done)
</proxies><mirrors>${MVNW_REPOURL:+<mirror><id>central</id><url>$MVNW_REPOURL</url>
<mirrorOf>${HANDOFF_MAVEN_MIRROR_OF:-central}</mirrorOf></mirror>}</mirrors></settings>
END
cat >~/.mavenrc <<END
set -- --batch-mode -gs "$HOME/.m2/handoff.xml" "\$@"
if [ -z "\${HTTPS_PROXY:-}" ]; then set -- --offline "\$@"; else
	for p in http https; do MAVEN_OPTS="\${MAVEN_OPTS:-} -D\$p.proxyHost=${proxy%:*} -D\$p.proxyPort=${proxy#*:}"; done
fi
END
`
	// noTests still makes Surefire and Failsafe fetch their providers, which -DskipTests does not.
	// The project's own artifacts stay out of the cache, where another commit would take them for its own.
	noTests = ` -B -ntp -U --fail-at-end '-Dtest=**/*Test*#handoffNone' '-Dit.test=**/*IT*#handoffNone' ` +
		`-DfailIfNoTests=false -D{surefire,failsafe,it}.failIfNoSpecifiedTests=false ` +
		`-Dmaven.test.failure.ignore=true -Djacoco.haltOnFailure=false -Dmaven.install.skip=true`
	mavenDownloadFailed = `ERROR.*(Could not (resolve|transfer|find artifact|collect)|could not be resolved|` +
		`Non-resolvable|No plugin found)|Failed to (fetch|download)|MavenWrapperMain`

	mavenVersion = "3.9.16"
	mavenSHA512  = "831a8591fe20c8243b1dbe7d71e3244f31d1665b0804b2e825e38cbbe5ce0caf" +
		"b8338851f90780735568773e0a6cd07bbec107cda0b896b008b861075358b6f6"
	mavenHome = lang.ToolsDir + "/maven"
	// fetchMavenScript gets Maven unless 3.9 or later is installed. Many plugins refuse the 3.8 of Debian and Ubuntu.
	fetchMavenScript = `installed=$(mvn --version 2>/dev/null) || installed=none
case $installed in none | *"Apache Maven 3."[0-8].*) ;; *) exit ;; esac
file=$(mktemp) repository=${MVNW_REPOURL:-https://repo.maven.apache.org/maven2} version=` + mavenVersion + `
if curl -fsSL -o "$file" "$repository/org/apache/maven/apache-maven/$version/apache-maven-$version-bin.tar.gz"; then
	sha512sum --check --quiet <<<"` + mavenSHA512 + ` $file"
	mkdir -p "` + mavenHome + `"; tar -xzf "$file" --strip-components=1 -C "` + mavenHome + `"
else
	[ "$installed" != none ]
fi`

	valuedMavenOptions = "-f --file -s --settings -gs --global-settings -P --activate-profiles -pl --projects " +
		"-D --define -T --threads -rf --resume-from -l --log-file -t --toolchains -b --builder"
	mavenPhases = "clean validate initialize generate-sources process-sources generate-resources process-resources " +
		"compile process-classes test-compile test package pre-integration-test integration-test verify install"
)

var (
	// testProperty only chooses tests, or how they report.
	testProperty = regexp.MustCompile(`^(?:test|it\.test|skipTests|skipITs|groups|excludedGroups|failIfNoTests|` +
		`maven\.test\.\S+|maven\.install\.skip|(?:surefire|failsafe)\.\S+|style\.color)(?:=|$)`)
	skipProperty = regexp.MustCompile(`^[\w.-]*[sS]kip\w*(?:=true)?$`)
	variableUse  = regexp.MustCompile(`\$\{env\.(\w+)\}`)
	// ownNames are the names of modules or profiles, which choose among the project's own code.
	ownNames = regexp.MustCompile(`^[!:\w][\w,:!/-]*(?:\.\w[\w,:!/-]*)*$`)
)

func installForMaven(p *lang.Planner) (commands []lang.Command) {
	for _, call := range p.CallsTo("mvn mvnw") {
		build := parseMaven(call)
		if !p.Has(build.dir, "pom.xml") || len(build.all) == 0 {
			continue
		}
		program := launcher(p, call, build.dir)
		if program == "mvn" {
			p.AddPath(mavenHome + "/bin")
			commands = append(commands, p.Cached(lang.FetchTool("fetching Maven", fetchMavenScript))...)
		}
		// The wrapper files its Maven under the address that it came from.
		p.SetOfflineEnv(`MVNW_REPOURL="$(cat ~/.m2/handoff-mirror 2>/dev/null)"`)
		rehearsal := func(args []string) lang.Command {
			script := "# " + digest.Of(testFolders(p)) + "\n" + rehearsalScript + mavenSettings +
				"rehearse " + lang.Quote(mavenDownloadFailed) + " " + program + noTests + " " + lang.QuoteAll(args)
			return lang.Fetch("fetching Maven's dependencies", build.dir, script)
		}
		if build.hasPhase && !lang.IsAuxiliary(build.dir) {
			p.Cached(rehearsal(build.cacheable))
		}
		commands = append(commands, rehearsal(build.all))
		if program != "mvn" && lacksWrapperJar(p, build.dir) {
			script := proxyScript + mavenSettings + program + " --version"
			commands = append(commands, lang.Command{Name: "fetching Maven's wrapper", Dir: build.dir, Script: script})
		}
	}
	return commands
}

// lacksWrapperJar reports whether mvnw is of the older sort, which downloads a jar into the tree.
func lacksWrapperJar(p *lang.Planner, dir string) bool {
	root, _ := buildRoot(p, dir, "mvnw")
	needsJar := strings.Contains(string(p.Read(root, "mvnw")), "maven-wrapper.jar")
	return needsJar && !p.Has(root, ".mvn/wrapper/maven-wrapper.jar")
}

// A mavenBuild is the part of a call that decides what Maven downloads.
type mavenBuild struct {
	dir string
	// cacheable is all without the arguments that could bring in other code than the project's.
	all, cacheable []string
	hasPhase       bool
}

func parseMaven(call lang.Call) mavenBuild {
	build := mavenBuild{dir: call.Dir}
	add := func(cacheable bool, words ...string) {
		build.all = append(build.all, words...)
		if cacheable {
			build.cacheable = append(build.cacheable, words...)
		}
	}
	isFailureMode := func(word string) bool { return lang.OneOf(word, "-fae -ff -fn") } // and not -f with a value
	words := slices.DeleteFunc(slices.Clone(call.Words[1:]), isFailureMode)
	for _, arg := range lang.ParseArguments(words, valuedMavenOptions) {
		switch {
		case !lang.IsLiteral(arg.Value):
		case arg.Option == "" && lang.OneOf(arg.Value, mavenPhases):
			build.hasPhase = true
			add(true, arg.Value)
		case arg.Option == "" && arg.Value != "deploy":
			add(false, arg.Value)
		case lang.OneOf(arg.Option, "-f --file") && path.Ext(arg.Value) != ".xml":
			build.dir = path.Join(call.Dir, arg.Value)
		case lang.OneOf(arg.Option, "-f --file") && path.Base(arg.Value) == "pom.xml":
			build.dir = path.Join(call.Dir, path.Dir(arg.Value))
		case lang.OneOf(arg.Option, "-f --file -s --settings"):
			add(false, arg.Option, arg.Value)
		case lang.OneOf(arg.Option, "-P --activate-profiles -pl --projects"):
			add(ownNames.MatchString(arg.Value), arg.Option, arg.Value)
		case lang.OneOf(arg.Option, "-am --also-make -amd --also-make-dependents -N --non-recursive"):
			add(true, arg.Option)
		case lang.OneOf(arg.Option, "-D --define") && !testProperty.MatchString(arg.Value):
			add(skipProperty.MatchString(arg.Value), "-D"+arg.Value)
		}
	}
	return build
}
