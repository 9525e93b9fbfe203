package jvm

import "github.com/handoff-gate/handoff/internal/ecosystem/lang"

// mavenShim is for Maven before 3.9, which reads no MAVEN_ARGS.
const mavenShim = `leave
if [[ $keep_going && " $* " != *" --fail-never "* && " $* " != *" -fn "* ]]; then
	args=(--fail-at-end)
	for word; do
		[[ $word == -ff || $word == --fail-fast ]] || args+=("$word")
	done
	set -- "${args[@]}"
fi`

// gradleShim is for the versions that have no property for it.
const gradleShim = `leave
if [[ $keep_going && " $* " != *-continue\ * ]]; then
	set -- --continue "$@"
fi`

// The variables also reach ./mvnw and ./gradlew, which are not on PATH.
var recorder = lang.Recorder{
	UsesReports: true,
	Shims:       map[string]string{"mvn": mavenShim, "gradle": gradleShim},
	KeepGoing: `export MAVEN_ARGS="${MAVEN_ARGS:+$MAVEN_ARGS }--fail-at-end" ` +
		`GRADLE_OPTS="${GRADLE_OPTS:+$GRADLE_OPTS }-Dorg.gradle.continue=true"; `,
}
