package setup_test

import "testing"

func TestToolsAreFoundBehindScripts(t *testing.T) {
	tree := files{
		"go.mod": goMod,
		"a.go":   "package a\n//go:generate go run example.com/gen@v1 -x\n",
		"package.json": `{"scripts": {"pretest": "npx before", "test": "npm run style && npm test",
			"style": "npx -y prettier@3 -c .",
			"all": "run-s ci:*", "ci:a": "./scripts/lint.sh", "release": "npx publish"}}`,
		"web/package.json": `{"scripts": {"test": "npx inner"}}`,
		"Makefile": "GO ?= go\r\nV := v1.2.0 # pinned\r\nLINT = $(GO) run example.com/lint@$(V)\r\n" +
			".PHONY: all\r\nall: lint\r\n" +
			"lint: ## npx comment\r\n\t@$(LINT) \\\r\n\t  ./...\r\n" +
			"docs:\r\n\t@npx docs\r\n\t$(MAKE) lint\r\ntidy:\r\n\tgo mod tidy\r\n",
		"scripts/lint.sh": "V=v2\n# npx comment\ngo run \"example.com/vet@$V\" .\n" +
			"\"$(dirname \"$0\")/more\"\ngo run example.com/x@v1.$UNKNOWN\n",
		"scripts/more": "#!/usr/bin/env bash\nnpx more\n",
	}
	for script, want := range map[string]string{
		"npm test":               "npx before, npx prettier@3",
		"pnpm -r test":           "npx before, npx inner, npx prettier@3",
		"npm run all":            "go install example.com/vet@v2, npx more",
		"make":                   "go install example.com/lint@v1.2.0",
		"make docs":              "go install example.com/lint@v1.2.0, npx docs",
		"make tidy":              "go mod tidy",
		"bash scripts/more":      "npx more",
		"go generate ./...":      "go install example.com/gen@v1",
		"go test ./... && ls -a": "",
	} {
		plan := detect(tree, script)
		if got := commandsNamed(plan, "go install", "go mod tidy", "npx"); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}
