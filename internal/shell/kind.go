package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Kind is a set of things that a check can show.
type Kind int

// The kinds.
const (
	Test Kind = 1 << iota
	Lint
	Build
	Types
)

// tools are matched against the start of a call. The first match decides.
var tools = []struct {
	kind    Kind
	pattern *regexp.Regexp
}{
	{0, startsWith(`(golangci-lint|mypy|tsc|jest|eslint|vitest) (cache|init|--init|--clearCache)`)},
	{Build | Types, startsWith(`go test( .*)? -c`, `cargo test( .*)? --no-run`)},
	{Test, startsWith(
		`go( -C \S+)? test|gotestsum|ginkgo|py\.?test(-3)?|unittest|nose2|doctest|tox|nox|(manage\.py|django|setup\.py) test`,
		`jest|vitest|mocha|ava|tap|jasmine|karma|bats|ctest|rspec|phpunit|pest|prove|cypress run|(node|tsx)( .*)? --test`,
		`cargo( \+\S+)? (test|nextest)|(deno|dotnet|mix|swift|dart|flutter|zig build|bazel|rails|playwright|ng|react-scripts|php artisan|sbt) test`)},
	{Lint, startsWith(
		`go( -C \S+)? vet|golangci-lint|staticcheck|revive|ruff (check|\.)|flake8|pylint|pyflakes|pycodestyle|eslint|oxlint|stylelint|biome (check|lint|ci)`,
		`rubocop|standardrb|shellcheck|hadolint|yamllint|markdownlint(-cli2)?|actionlint|phpcs|ktlint|swiftlint|clang-tidy|pre-commit run`,
		`cargo( \+\S+)? clippy|(deno|next|ng) lint|mix credo|(dart|flutter) analyze|(gofmt|gofumpt|goimports|shfmt)( .*)? -[ld]`,
		`(prettier|black|isort|rustfmt|(ruff|mix|dotnet) format|(cargo|deno|terraform) fmt)( .*)? (--?check\S*|-c|--list-different|--verify-no-changes)`)},
	{Types | Build, startsWith(`(vue-)?tsc|go( -C \S+)? build|cargo( \+\S+)? (build|check)|(dotnet|swift) build|javac`)},
	{Types, startsWith(`mypy|(based)?pyright|(pyre|ty|flow|deno) check|svelte-check|phpstan|srb tc`)},
	{Build, startsWith(`(vite|next|nuxt|astro|ng|docker|bazel|zig|uv|poetry|mkdocs) build|webpack|rollup|esbuild|cmake --build|ninja|mix compile|compileall|py_compile|gcc|g\+\+|clang|rustc|make$`)},
}

var (
	pythonModule = regexp.MustCompile(`^(python[\d.]*|coverage run)( -\S+( error\S*| dev)?)*? -m |^python[\d.]* |^(go tool|c8|nyc) `)
	taskRunner   = regexp.MustCompile(`^(npm|pnpm|yarn|bun|make|gmake|just|task|rake|mage|turbo|nx|composer|hatch|deno)$`)
	jvmBuilder   = regexp.MustCompile(`^(mvnw?|gradlew?)$`)
	interpreter  = regexp.MustCompile(`^((ba|da|z)?sh|python[\d.]*|node|tsx|ts-node|ruby|perl|php)$`)
	nameWord     = regexp.MustCompile(`[A-Z]?[a-z\d]+`)
	skipsTests   = regexp.MustCompile(` (-DskipTests(=true)?|-Dmaven\.test\.skip(=true)?|(-x|--exclude-task) test)( |$)`)
	// chore marks a task or script that works around the checks, like `test-db-down`.
	chore = regexp.MustCompile(`(?i)(^|[^a-z])(clean(up)?|setup|teardown|install|deps|up|down|stop|start|seed|reset|fix|add)([^a-z]|$)`)
	// valued are options of task runners whose value is the next word.
	valued = []string{"-C", "-f", "--prefix", "--filter", "-F", "--cwd", "--dir", "--workspace", "workspace", "-pl", "-p", "-x"}
)

// KindOf tells what a script checks, or 0 if that is unknown.
func KindOf(script string) Kind {
	all, _ := Calls(script)
	var kind Kind
	for _, call := range all {
		kind |= call.kind()
	}
	return kind
}

func (c Call) kind() Kind {
	if c.purpose() != Verifies {
		return 0
	}
	text := pythonModule.ReplaceAllString(c.String(), "")
	for _, tool := range tools {
		if tool.pattern.MatchString(text) {
			return tool.kind
		}
	}
	switch {
	case jvmBuilder.MatchString(c.Program()):
		return c.jvmKind()
	case taskRunner.MatchString(c.Program()):
		return c.taskKind()
	case text == "build":
		return Build
	}
	file := c.file()
	kind := kindOfName(path.Base(file))
	if kind == 0 && slices.Contains([]string{"test", "tests", "spec"}, path.Dir(file)) && !chore.MatchString(file) {
		return Test
	}
	return kind
}

// operands are the words before `--` that are neither options nor their values.
func (c Call) operands() (words []string) {
	for i := 1; i < len(c) && c[i] != "--"; i++ {
		if slices.Contains(valued, c[i]) {
			i++
		} else if !strings.HasPrefix(c[i], "-") && !strings.Contains(c[i], "=") {
			words = append(words, c[i])
		}
	}
	return words
}

func (c Call) taskKind() (kind Kind) {
	words := c.operands()
	if len(words) > 1 && slices.Contains([]string{"run", "run-script", "task"}, words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return 0
	}
	if strings.HasSuffix(c.Program(), "make") || c.Program() == "rake" {
		for _, target := range words {
			kind |= kindOfName(target)
		}
		return kind
	}
	if words[0] == "t" {
		return Test
	}
	// `yarn eslint .` runs a program where no script has that name.
	if kind = kindOfName(words[0]); kind == 0 && !taskRunner.MatchString(words[0]) {
		kind = c[1+slices.Index(c[1:], words[0]):].kind()
	}
	return kind
}

func (c Call) jvmKind() (kind Kind) {
	for _, goal := range c.operands() {
		switch goal[strings.LastIndex(goal, ":")+1:] {
		case "verify", "package", "install", "build":
			kind |= Test | Build | Types
		case "compile", "assemble", "compileJava":
			kind |= Build | Types
		case "check":
			if kind |= Lint; strings.HasPrefix(c.Program(), "gradle") {
				kind |= Test
			}
		default:
			kind |= kindOfName(goal)
		}
	}
	if kind&Build != 0 && skipsTests.MatchString(c.String()) {
		kind &^= Test
	}
	return kind
}

// kindOfName reads the name of a task or a script.
func kindOfName(name string) (kind Kind) {
	if chore.MatchString(name) {
		return 0
	}
	words := nameWord.FindAllString(strings.TrimSuffix(name, ".sh"), -1)
	for _, word := range words {
		switch strings.ToLower(word) {
		case "test", "tests", "runtests", "spec", "e2e", "unit", "coverage":
			kind |= Test
		case "lint", "vet", "clippy":
			kind |= Lint
		case "fmt", "format":
			if slices.Contains(words, "check") {
				kind |= Lint
			}
		case "build", "compile":
			kind |= Build
		case "typecheck", "type", "types":
			kind |= Types
		case "check", "ci", "verify":
			if len(words) == 1 {
				kind |= Test | Lint | Build | Types
			}
		}
	}
	return kind
}

// file is the script that the call executes, as written, or "".
func (c Call) file() string {
	if !interpreter.MatchString(c.Program()) {
		if strings.Contains(c[0], "/") && !path.IsAbs(c[0]) {
			return c[0]
		}
		return ""
	}
	isShell := strings.HasSuffix(c.Program(), "sh")
	for i := 1; i < len(c); i++ {
		switch word := c[i]; {
		case slices.Contains([]string{"-", "-c", "-m", "--test", "--eval"}, word), !isShell && (word == "-e" || word == "-p"):
			return ""
		case slices.Contains([]string{"-W", "-X", "-I", "-r", "--require", "--import", "--loader"}, word), isShell && word[:min(1, len(word))] == "-" && strings.HasSuffix(word, "o"):
			i++
		case !strings.HasPrefix(word, "-"):
			return word
		}
	}
	return ""
}

// installed matches paths that are not the repository's own, or that the shell would expand.
var installed = regexp.MustCompile(`^(\.\.(/|$)|[/~])|[$*]|(^|/)(node_modules|\.?venv|vendor|target)/`)

// Scripts lists the repository's own scripts that a script executes directly, relative to its root.
func Scripts(script string) (paths []string) {
	all, _ := Calls(script)
	folder := "."
	for _, call := range all {
		if call[0] == "cd" && len(call) == 2 {
			if folder = path.Join(folder, call[1]); checkout.MatchString(call[1]) {
				folder = "."
			} else if path.IsAbs(call[1]) {
				folder = call[1]
			}
		} else if file := call.file(); file != "" && !path.IsAbs(file) {
			if file = path.Join(folder, file); !installed.MatchString(file) && !slices.Contains(paths, file) {
				paths = append(paths, file)
			}
		}
	}
	return paths
}
