package setup_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/handoff-gate/handoff/internal/digest"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

const pythonApp = "[project]\nname = 'a'\nversion = '1'\ndependencies = ['dep']\n"

func TestOnlyInstallsThatNeedNoCodeStandAlone(t *testing.T) {
	npm := func(more string) string { return `{"dependencies": {"dep": "^1.0.0"}, ` + more + `}` }
	const workspace = `{"workspaces": ["p/*"]}`
	for want, trees := range map[bool][]files{
		true: {
			{"package.json": nodeApp, "package-lock.json": `{"node_modules/vfile": {}}`},
			{"package.json": npm(`"scripts": {"prepare": "husky", "test:file:one": "x"}, "bin": "cli.js"`)},
			{"package.json": workspace, "p/a/package.json": nodeApp},
			{"package.json": nodeApp, "pnpm-lock.yaml": "  vfile: 6.0.0\n"},
			{
				"requirements.txt": "-r base/in.txt # why\nb[x]>=1 ; os_name == 'posix'\n",
				"base/in.txt":      "a==1 \\\n --hash=sha256:00\n",
			},
			{
				"pyproject.toml": pythonApp +
					"[build-system]\nrequires = ['flit_core>=3']\n[tool.pytest.ini_options]\npythonpath = ['.']\n",
			},
			{"pyproject.toml": pythonApp, "uv.lock": "v", ".python-version": "3.11", "README.md": "# A/b"},
		},
		false: {
			{"package.json": npm(`"scripts": {"postinstall": "node build.js"}`)},
			{"package.json": npm(`"scripts": {"prepare": "husky && tsc"}`)},
			{"package.json": npm(`"devDependencies": {"a": "file:a"}`)},
			{"package.json": npm(`"devDependencies": {"a": "./a"}`)},
			{"package.json": npm(`"overrides": {"a": "link:a"}`)},
			{"package.json": npm(`"pnpm": {"patchedDependencies": {}}`)},
			{"package.json": nodeApp, "package-lock.json": `{"resolved": "file:a.tgz"}`},
			{"package.json": nodeApp, "binding.gyp": "{}"},
			{"package.json": nodeApp, ".npmrc": "a=b"},
			{"package.json": nodeApp, "node_modules/a/index.js": ""},
			{"package.json": nodeApp, "yarn.lock": "#\n__metadata:\n"},
			{"package.json": workspace, "p/a/package.json": npm(`"scripts": {"prepare": "tsc"}`)},
			{"package.json": workspace, "p/a/package.json": npm(`"bin": "cli.js"`)},
			{"requirements.txt": "-e ."},
			{"requirements.txt": "a @ file:///workspace/a"},
			{"requirements.txt": "a-1-py3-none-any.whl"},
			{"requirements.txt": "-c more.txt", "more.txt": "./a"},
			{"requirements.txt": "-r requirements.txt"},
			{"requirements.txt": "a", "setup.py": "setup()"},
			{"pyproject.toml": pythonApp + "dynamic = ['readme']\n"},
			{"pyproject.toml": pythonApp + "[build-system]\nrequires = ['maturin']\n"},
			{"pyproject.toml": pythonApp + "[tool.hatch.build.targets.wheel.hooks.custom]\n"},
			{"pyproject.toml": pythonApp + "[tool.uv.sources]\ndep = {path = 'dep'}\n"},
			{"pyproject.toml": pythonApp, "setup.cfg": "[options]\n"},
		},
	} {
		for _, tree := range trees {
			plan := detect(tree, "make")
			got := slices.ContainsFunc(plan.Commands, func(c lang.Command) bool { return c.Standalone })
			if len(plan.Commands) == 0 || got != want {
				t.Errorf("%v: of %d commands, some stand alone = %v", tree, len(plan.Commands), got)
			}
			if slices.ContainsFunc(plan.WithScripts([]string{"make"}).Commands,
				func(c lang.Command) bool { return c.Standalone }) {
				t.Error("a policy's script stands alone")
			}
		}
	}
}

func TestInputsFollowManifestsAndPackageNames(t *testing.T) {
	base := files{
		"package.json": `{"workspaces": ["p/*"]}`, "p/a/package.json": nodeApp, "yarn.lock": "1",
		"pyproject.toml": pythonApp, "requirements.txt": "-r more.txt", "more.txt": "a",
		"app/__init__.py": "", "tests/test_b.py": "",
	}
	for file, matters := range map[string]bool{
		"yarn.lock": true, "p/a/package.json": true, "more.txt": true, "other/__init__.py": true, "module.py": true,
		"p/a/index.js": false, "app/__init__.py": false, "app/new.py": false, "tests/test_a.py": false,
	} {
		changed := maps.Clone(base)
		changed[file] += " "
		differs := digest.Of(detect(base, "make").Inputs) != digest.Of(detect(changed, "make").Inputs)
		if differs != matters {
			t.Errorf("a change of %s changes the inputs = %v", file, differs)
		}
	}
}
