package node

import (
	_ "embed"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

var (
	//go:embed record/preload.cjs
	preload string
	//go:embed record/records.cjs
	records string
	//go:embed record/nodetest.cjs
	nodeTestHook string
	//go:embed record/jest.cjs
	jestHook string
	//go:embed record/vitest.cjs
	vitestHook string
	//go:embed record/mocha.cjs
	mochaHook string
	//go:embed record/cover.cjs
	coverHook string
	//go:embed record/places.cjs
	places string
	//go:embed record/quietly.cjs
	quietly string
)

// nodeShim takes the preload away from a process that would not be allowed to read it.
const nodeShim = `if [[ "$NODE_OPTIONS $*" =~ --(experimental-)?(permission|policy) ]]; then
	entry="--require \"$folder/node_modules/preload.cjs\""
	NODE_OPTIONS=${NODE_OPTIONS%%"$entry"*}${NODE_OPTIONS#*"$entry"}
fi`

// The files are in a node_modules folder because coverage reports leave that out.
var recorder = lang.Recorder{
	Files: map[string]string{
		"node_modules/preload.cjs":  preload,
		"node_modules/records.cjs":  records,
		"node_modules/nodetest.cjs": nodeTestHook,
		"node_modules/jest.cjs":     jestHook,
		"node_modules/vitest.cjs":   vitestHook,
		"node_modules/mocha.cjs":    mochaHook,
		"node_modules/cover.cjs":    coverHook,
		"node_modules/places.cjs":   places,
		"node_modules/quietly.cjs":  quietly,
	},
	Hook: lang.Hook{
		Variable: "NODE_OPTIONS", Entry: `--require "%s/node_modules/preload.cjs"`, Separator: " ", Programs: "node",
	},
	Shims: map[string]string{"node": nodeShim},
}
