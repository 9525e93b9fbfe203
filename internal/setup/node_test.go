package setup_test

import (
	"strings"
	"testing"

	"github.com/handoff-gate/handoff/internal/setup"
)

func commandsNamed(plan setup.Plan, prefixes ...string) string {
	var names []string
	for _, command := range plan.Commands {
		for _, prefix := range prefixes {
			if strings.HasPrefix(command.Name, prefix) {
				names = append(names, command.Name)
			}
		}
	}
	return strings.Join(names, ", ")
}

func TestNodeIsFetchedOnlyIfTheInstalledOneWillNotDo(t *testing.T) {
	engines := func(text string) string { return `{"engines": {"node": "` + text + `"}}` }
	for name, c := range map[string]struct {
		tree        files
		check, want string
	}{
		"nothing declared": {files{"package.json": "{}"}, "npm test", ""},
		"satisfied range":  {files{"package.json": engines("^18.17 || >= 20")}, "npm test", ""},
		"satisfied line":   {files{".nvmrc": "v20\n"}, "npm test", ""},
		"open range":       {files{"package.json": engines(">=20.19 <21 || >=22")}, "npm test", "20"},
		"newer range":      {files{"package.json": engines(">= 21.1")}, "npm test", "22"},
		"older range":      {files{"package.json": engines(">=12 <17")}, "npm test", "16"},
		"odd line":         {files{"package.json": engines("23.x")}, "npm test", "23.x"},
		"saved on Windows": {files{".nvmrc": "\ufeff# why\r\nv22.1.0\r\n"}, "node --test", "22.1.0"},
		"code name":        {files{".node-version": "lts/Jod\n"}, "npm test", "22"},
		"alias":            {files{".nvmrc": "lts/*\n", "package.json": engines(">=24")}, "npm test", "24"},
		"asdf":             {files{".tool-versions": "golang 1.22\nnodejs 18.20.4\n"}, "npm test", "18.20.4"},
		"a pin before a range": {
			files{"package.json": `{"volta": {"node": "22.2.0"}, "engines": {"node": ">=18"}}`}, "npm test", "22.2.0",
		},
		"a pin further up": {files{".nvmrc": "22", "web/package.json": "{}"}, "cd web && npm test", "22"},
		"an entered project": {
			files{"package.json": "{}", "web/package.json": engines("24")}, "cd web && npm test", "24",
		},
		"another project": {files{"package.json": "{}", "web/package.json": engines("24")}, "npm test", ""},
		"no version":      {files{"package.json": engines("$(evil)"), ".nvmrc": "22; evil"}, "npm test", ""},
	} {
		plan := detect(c.tree, c.check)
		if got := strings.TrimPrefix(commandsNamed(plan, "fetching Node"), "fetching Node "); got != c.want {
			t.Errorf("%s: fetched %q, want %q", name, got, c.want)
		}
	}
}

func TestPackageManagerFitsItsLock(t *testing.T) {
	const npmInstall = "npm install --prefix . --no-audit --no-fund "
	for _, c := range []struct{ lock, text, check, want string }{
		{"yarn.lock", "# yarn lockfile v1\n", "npm test", " yarn@1"},
		{"yarn.lock", "#\r\n__metadata:\r\n  version: 6\r\n", "yarn test", " @yarnpkg/cli-dist@3"},
		{"yarn.lock", "#\n__metadata:\n  version: 8\n", "yarn test", "@4.9 || " + npmInstall + "@yarnpkg/cli-dist@4"},
		{"pnpm-lock.yaml", "lockfileVersion: 5.4\n", "pnpm test", " pnpm@7"},
		{"pnpm-lock.yaml", "lockfileVersion: '6.0'\n", "pnpm test", " pnpm@8"},
		{"README", "", "pnpm test", " pnpm@10"},
		{"README", "", "yarn test", " yarn@1"},
	} {
		got := detect(files{"package.json": nodeApp, c.lock: c.text}, c.check).Commands[0].Script
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%s with %q: got %s, want%s", c.lock, c.text, got, c.want)
		}
	}
}

func TestVariablesForCredentialsAreDefined(t *testing.T) {
	const npmrc = "; //old.example/:_authToken=${OLD}\n//npm.example/:_authToken=${TOKEN}\ncache=${FOLDER}\n"
	const yarnrc = "npmAlwaysAuth: true\nnpmAuthToken: \"${TOKEN}\"\n"
	for _, c := range []struct {
		tree        files
		check, want string
	}{
		{files{".npmrc": npmrc}, "pnpm test", `TOKEN="${TOKEN-}"`},
		{files{".npmrc": npmrc}, "yarn test", `TOKEN="${TOKEN-}"`},
		{files{".yarnrc.yml": yarnrc, "yarn.lock": "\n__metadata:"}, "yarn test", `TOKEN="${TOKEN-none}"`},
	} {
		c.tree["package.json"] = nodeApp
		got := detect(c.tree, c.check).Prelude(".", false)
		if !strings.Contains(got, c.want) || strings.Contains(got, "OLD") || strings.Contains(got, "FOLDER") {
			t.Errorf("%v: got %s", c.tree, got)
		}
	}
}
