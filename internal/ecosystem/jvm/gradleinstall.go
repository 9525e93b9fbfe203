package jvm

import (
	"path"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

const (
	// gradleSettings sends Gradle and its wrapper through the proxy, and turns Gradle offline without one.
	gradleSettings = `mkdir -p ~/.gradle/init.d
{
	echo org.gradle.daemon=false
	echo org.gradle.welcome=never
	for p in http https; do
		printf "systemProp.$p.%s\n" "proxyHost=${proxy%:*}" "proxyPort=${proxy#*:}" nonProxyHosts=
	done
} >~/.gradle/gradle.properties
echo 'if (!System.getenv("HTTPS_PROXY")) gradle.startParameter.offline = true' >~/.gradle/init.d/handoff.gradle
noTests=$(mktemp --suffix=.gradle)
cat >"$noTests" <<'END'
gradle.taskGraph.whenReady { graph ->
	graph.allTasks.findAll { it instanceof Test }.each {
		it.filter.setIncludePatterns("handoff.None")
		it.filter.failOnNoMatchingTests = false
		it.ignoreFailures = true
	}
}
END
`
	gradleDownloadFailed = `Could not (resolve|download|GET|HEAD|install Gradle)|was not found in any|GradleWrapperMain`

	valuedGradleOptions = "-p --project-dir -x --exclude-task -P --project-prop -D --system-prop --tests " +
		"--console --warning-mode --max-workers -I --init-script -g --gradle-user-home"
)

// standardTask is one of the tasks that every project has, and that publish nothing.
var standardTask = regexp.MustCompile(`^(?::?[\w-]+(?::[\w-]+)*)?:?\b(?:clean|assemble|classes|test|check|build)$`)

func installForGradle(p *lang.Planner) (commands []lang.Command) {
	for _, call := range p.CallsTo("gradle gradlew") {
		dir := call.Dir
		var all, cacheable []string
		for _, arg := range lang.ParseArguments(call.Words[1:], valuedGradleOptions) {
			switch {
			case !lang.IsLiteral(arg.Value):
			case lang.OneOf(arg.Option, "-p --project-dir"):
				dir = path.Join(call.Dir, arg.Value)
			case lang.OneOf(arg.Option, "-x --exclude-task -P --project-prop"):
				all = append(all, arg.Option, arg.Value)
			case arg.Option == "":
				all = append(all, arg.Value)
				if standardTask.MatchString(arg.Value) {
					cacheable = append(cacheable, arg.Value)
				}
			}
		}
		_, found := buildRoot(p, dir, "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
		if !found || len(all) == 0 {
			continue
		}
		rehearsal := func(args []string) lang.Command {
			script := "# " + digest.Of(testFolders(p)) + "\n" + rehearsalScript + gradleSettings +
				"rehearse " + lang.Quote(gradleDownloadFailed) + " " + launcher(p, call, dir) +
				` --continue --no-build-cache -Dorg.gradle.configuration-cache=false -I "$noTests" ` +
				lang.QuoteAll(args)
			return lang.Fetch("fetching Gradle's dependencies", dir, script)
		}
		if len(cacheable) > 0 && !lang.IsAuxiliary(dir) {
			p.Cached(rehearsal(cacheable))
		}
		commands = append(commands, rehearsal(all))
	}
	return commands
}
