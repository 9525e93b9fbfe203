package python

import (
	_ "embed"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

var (
	//go:embed record/sitecustomize.py
	siteCustomize string
	//go:embed record/finder.py
	finder string
	//go:embed record/records.py
	records string
	//go:embed record/pytest_plugin.py
	pytestPlugin string
	//go:embed record/unittest_hook.py
	unittestHook string
	//go:embed record/cover.py
	coverHook string
)

var recorder = lang.Recorder{
	Files: map[string]string{
		"python/sitecustomize.py": siteCustomize,
		"python/finder.py":        finder,
		"python/records.py":       records,
		"python/pytest_plugin.py": pytestPlugin,
		"python/unittest_hook.py": unittestHook,
		"python/cover.py":         coverHook,
	},
	Hook: lang.Hook{
		Variable: "PYTHONPATH", Entry: "%s/python", Separator: ":",
		Programs: "python python3 pytest coverage uv poetry pdm pipenv",
	},
}
