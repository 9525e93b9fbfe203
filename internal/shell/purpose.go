package shell

import (
	"regexp"
	"slices"
	"strings"
)

// A Purpose is what a listed command is for. Agents list more than their checks.
type Purpose int

// The purposes. A script has the last one that any of its commands has.
const (
	// Looks only shows something, like `git status`.
	Looks Purpose = iota
	// Prepares installs or migrates. Later checks may need it, but it proves nothing.
	Prepares
	// Verifies can fail because of the code.
	Verifies
	// Serves never exits.
	Serves
)

// Each table is matched against the start of a call.
var (
	looking = startsWith(
		`cd|pushd|popd|pwd|ls|tree|cat|nl|head|tail|sed -n|wc|less|stat|du|file|which|whoami|date|uname|printenv|env|sleep|sort|uniq`,
		`git (--no-pager )?(status|log|show|diff|branch|remote|rev-parse|ls-files|blame)`, `[\w.-]+ (--version|version)$`)
	asserting = regexp.MustCompile(`^git .* --(check|exit-code|quiet|error-unmatch|verify)\b`)
	preparing = startsWith(
		`(npm|pnpm|yarn|bun)( --?[\w-]+([= ][^- ]\S*)?)* (install|i|ci|add)`, `yarn( --[\w-]+)*$`, `corepack|nvm|source|\.`,
		`(python[\d.]* -m |uv )?pip[\d.]* install`, `python[\d.]* -m venv`, `uv (sync|venv|lock$)`, `(poetry|pipenv|pdm|bundle|composer|gem|brew|pod|playwright|pre-commit) install`,
		`go (mod (download|tidy$|vendor)|get)`, `cargo (fetch|install)`, `rustup`, `mix deps\.get`, `dotnet restore`, `apt(-get)?|apk`,
		`(make|just) (install|setup|deps|bootstrap)$`, `git (add|commit|push|pull|fetch|checkout|switch|rebase|stash)`, `gh pr`,
		`(rails|rake) db:\w+`, `(python[\d.]* )?manage\.py migrate$`, `alembic upgrade`, `prisma (migrate (dev|deploy)|db)`, `mix ecto\.\w+`,
		`(npm run|pnpm( run)?|yarn( run)?|make) (db[:-])?(migrate|seed)`, `docker[ -]compose( -f \S+)? (up .*(-d|--detach)|up -d|down)`)
	serving = startsWith(
		`(npm|pnpm|yarn|bun)( --?[\w-]+([= ][^- ]\S*)?)*( run)? ((dev|start|serve|preview|watch)(:\S+)?|\S+:(dev|watch|serve)|storybook)`,
		`(make|just|task) (dev|run|serve|server|start|watch)`, `vite( dev| serve| preview|$| --)`, `(next|nuxt|astro|wrangler|expo) (dev|start)`,
		`(python[\d.]* -m )?(http\.server|uvicorn|gunicorn|flask( --app \S+)? run|streamlit run|mkdocs serve|jupyter (lab|notebook))`,
		`(python[\d.]* )?manage\.py runserver`, `rails (s|server)`, `mix phx\.server`, `(hugo|jekyll|ng|webpack|php artisan) serve(r)?`,
		`nodemon|http-server|live-server|serve|air|watch|cargo watch|dotnet watch|tail -f|php -S`, `docker[ -]compose( -f \S+)? up( --build)?( \w[\w-]*)*$`,
		`(node|tsx|bun|python[\d.]*|go run|ruby) (\S*/)?server(\.\w+|/main\.go)?$`, `.* --watch(All)?`, `(gradlew?|mvnw?) (bootRun|spring-boot:run)`)
)

func startsWith(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)(?: |$)`)
}

// PurposeOf takes whatever it does not know for a check.
func PurposeOf(script string) Purpose {
	all, ok := Calls(script)
	if !ok || len(all) == 0 {
		return Verifies
	}
	purposes := make([]Purpose, len(all))
	for i, call := range all {
		purposes[i] = call.purpose()
	}
	// A script that starts a server and tests it must run: only its test could tell us anything.
	if slices.Contains(purposes, Verifies) || isCompound(script) && !slices.Contains(purposes, Serves) {
		return Verifies
	}
	return slices.Max(purposes)
}

func (c Call) purpose() Purpose {
	switch text := c.String(); {
	case serving.MatchString(text):
		return Serves
	case preparing.MatchString(text):
		return Prepares
	case looking.MatchString(text) && !asserting.MatchString(text):
		return Looks
	}
	return Verifies
}

// isCompound spots the shell's own tests, which are no calls: `[[ -z $(git status -s) ]]`, `! ls x`.
func isCompound(script string) bool {
	return strings.Contains(script, "[[") || strings.Contains(script, "((") || strings.HasPrefix(script, "! ")
}
