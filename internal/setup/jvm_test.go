package setup_test

import (
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// rehearsed gives the folder and the check's own arguments of each build that setup runs.
func rehearsed(commands []lang.Command) string {
	var builds []string
	for _, c := range commands {
		for _, lastOwnOption := range []string{"-Dmaven.install.skip=true ", `-I "$noTests" `} {
			if _, args, found := strings.Cut(c.Script, lastOwnOption); found {
				builds = append(builds, c.Dir+": "+strings.ReplaceAll(args, "'", ""))
			}
		}
	}
	return strings.Join(builds, ", ")
}

func TestBuildsAreRehearsed(t *testing.T) {
	tree := files{
		"pom.xml": "<project/>", "mvnw": "", "api/pom.xml": "<project/>", "examples/a/pom.xml": "<project/>",
		"app/build.gradle": "", "Makefile": "test:\n\tmvn -q test\n",
	}
	for _, c := range []struct{ check, want, cached string }{
		{"mvn -B -fae verify --file pom.xml", ".: verify", ".: verify"},
		{"make test", ".: test", ".: test"},
		{"./mvnw -T 2 test -Dtest=SumTest -D skipITs", ".: test", ".: test"},
		{"cd api && ../mvnw clean test", "api: clean test", "api: clean test"},
		{"mvn -f api test", "api: test", "api: test"},
		{
			"mvn -pl api -am -Pci install -Dgpg.skip", ".: -pl api -am -P ci install -Dgpg.skip",
			".: -pl api -am -P ci install -Dgpg.skip",
		},
		{"mvn test deploy", ".: test", ".: test"},
		{"mvn --version", "", ""},
		{"npm test", "", ""},
		{"gradle -p app :lib:test --tests Sum", "app: :lib:test", "app: :lib:test"},
		// Whoever writes the check must not choose what runs in the cache.
		{
			"mvn test other:plugin:1:goal -Dsurefire-version=9 -s own.xml",
			".: test other:plugin:1:goal -Dsurefire-version=9 -s own.xml", ".: test",
		},
		{"mvn spotless:check", ".: spotless:check", ""},
		{"cd examples/a && mvn test", "examples/a: test", ""},
		{"cd app && gradle check publishToMavenLocal -Pv=1", "app: check publishToMavenLocal -P v=1", "app: check"},
	} {
		plan := detect(tree, c.check)
		if got, cached := rehearsed(plan.Commands), rehearsed(plan.Cacheable); got != c.want || cached != c.cached {
			t.Errorf("%s: got %q and caches %q, want %q and %q", c.check, got, cached, c.want, c.cached)
		}
	}
}

func TestRehearsalKeyFollowsBuildFilesAndFirstTests(t *testing.T) {
	key := func(pom string, sources ...string) string {
		tree := files{"pom.xml": "<project/>", "api/pom.xml": pom}
		for _, source := range sources {
			tree["api/src/"+source] = ""
		}
		return detect(tree, "./mvnw test").Commands[1].Key
	}
	plain := key("a", "test/A.java")
	if plain != key("a", "test/A.java", "test/B.java", "main/C.java") || plain == key("b", "test/A.java") ||
		plain == key("a") {
		t.Error("the key must change with a module's pom.xml and with its first test, and only then")
	}
}

func TestDeclaredJava(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"pom.xml", "<maven.compiler.release>21</maven.compiler.release><source>11</source>", "choosing Java 21"},
		{"pom.xml", "<java.version>17</java.version><profiles><release>21</release></profiles>", "choosing Java 17"},
		{"pom.xml", "<source>1.8</source><version>25</version>", ""},
		{"build.gradle.kts", "languageVersion = JavaLanguageVersion.of(25)", "choosing Java 25"},
		{".java-version", "21.0.2\n", "choosing Java 21"},
	} {
		tree := files{"pom.xml": ""}
		tree[c.file] = c.text
		if got := commandsNamed(detect(tree, "mvn test"), "choosing Java"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}
