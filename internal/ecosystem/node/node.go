// Package node holds what Handoff knows about JavaScript and TypeScript.
package node

import (
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

// withOptions matches a package manager and the options before its subcommand.
const withOptions = `(npm|pnpm|yarn|bun)( --?[\w-]+([= ][^- ]\S*)?)*`

// Language is JavaScript and TypeScript.
var Language = lang.Language{
	Name:         "Node",
	PrintVersion: "node --version",
	Patterns: lang.Patterns{
		lang.RunsTests: {
			`jest|vitest|mocha|ava|tap|jasmine|karma|cypress run|(node|tsx)( .*)? --test`,
			`(deno|playwright|ng|react-scripts) test`,
		},
		lang.Lints:       {`eslint|oxlint|stylelint|biome (check|lint|ci)|markdownlint(-cli2)?|(deno|next|ng) lint`},
		lang.Compiles:    {`(vue-)?tsc`},
		lang.ChecksTypes: {`(flow|deno) check|svelte-check`},
		lang.Builds:      {`(vite|next|nuxt|astro|ng) build|webpack|rollup|esbuild`},
		lang.Formats:     {`prettier|deno fmt`},
		lang.HasInit:     {`tsc|jest|eslint|vitest`},
		lang.AddsPackage: {
			`(npm|pnpm|yarn|bun)( (-w|-F|--filter|--workspace|--prefix|workspace) \S+| -\S+)* ` +
				`(add|i|install|remove|uninstall)`,
		},
		lang.Publishes: {`(npm|pnpm|yarn|bun) publish`},
		lang.Prepares: {
			withOptions + ` (install|i|ci|add)|yarn( --[\w-]+)*$|corepack|nvm|playwright install`,
			`prisma (migrate (dev|deploy)|db)|(npm run|(pnpm|yarn)( run)?) (db[:-])?(migrate|seed)`,
		},
		lang.Serves: {
			withOptions + `( run)? ((dev|start|serve|preview|watch)(:\S+)?|\S+:(dev|watch|serve)|storybook)`,
			`vite( dev| serve| preview|$| --)|(next|nuxt|astro|wrangler|expo) (dev|start)|(ng|webpack) server?`,
			`nodemon|http-server|live-server|serve|(node|tsx|bun) (\S*/)?server(\.\w+)?$`,
		},
		lang.Wrapper:        {`cross-env|npx|bunx|pnpx|npm exec|(pnpm|yarn) (exec|dlx)`},
		lang.Launcher:       {`c8|nyc`},
		lang.ExaminesOutput: {`node`},
		lang.Evaluates:      {`node (-e|--eval)`},
		lang.Disarmed:       {`(?:playwright test|mocha)(?: .*)? (--list|--dry-run)`},
		lang.FormatsByTask:  {`deno|(npm|pnpm|yarn|bun)( run)?`},
		lang.Edits:          {`prettier (.* )?-w( |$)|(yarn|pnpm) (add|remove)`},

		lang.OwnProgram:       {`node|npm|npx|pnpm|yarn|bunx?|tsc|jest|vitest|mocha|eslint|prettier`},
		lang.RunsAlone:        {`jest|vitest|mocha|ava|tsc|vue-tsc|knip`},
		lang.NamedLinter:      {`eslint|oxlint|stylelint|prettier|biome`},
		lang.NamedTypeChecker: {`(vue-)?tsc`},
		lang.NamedRunner:      {`jest|vitest|mocha|playwright|cypress`},
		lang.NamedLanguage:    {`node(\.?js)?|js|javascript|ts|typescript|npm|pnpm|yarn`},
		lang.NamedLayer:       {`front-?end`},
		lang.NeedsArguments: {
			`npm|npx|pnpm|yarn|bun|bunx|deno|node|tsx|turbo|nx|next|vite|ng|prisma`,
			`eslint|prettier|biome|oxlint|stylelint|playwright|cypress|markdownlint`,
		},
		lang.TaskRunner:        {`npm|pnpm|yarn|bun|turbo|nx|deno`},
		lang.Interpreter:       {`node|tsx|ts-node`},
		lang.InlineInterpreter: {`node|bun|deno`},
		lang.DisarmingOption:   {`--listTests|--showConfig`},
		lang.PrintFunction:     {`console\.log`},
		lang.InertCode:         {`process\.exit\(0?\)`},
		lang.WritesFile:        {`\b(write|append)File(Sync)?\(`},

		lang.ProjectFile: {`package\.json`},
		lang.RunnerConfig: {
			`package\.json|\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml|turbo\.json|node\.config\.json`,
			`(jest|vitest|vite|playwright|cypress|ava)([.-][\w-]+)*\.(config|workspace|projects)` +
				`(\.[\w-]+)*\.([cm]?[jt]s|json)`,
			`(jest|vitest)[.-]setup\.[cm]?[jt]sx?|setupTests\.[jt]sx?|karma\.conf\.[jt]s`,
			`\.mocharc(\.\w+)?|mocha\.opts|\.nycrc(\.\w+)?|\.c8rc(\.json)?`,
		},
		lang.CheckerConfig: {
			`[jt]sconfig([.-][\w.-]+)?\.json|eslint\.config\.[cm]?[jt]s|prettier\.config\.[cm]?[jt]s|biome\.jsonc?`,
			`\.(eslint|prettier|stylelint|oxlint)(rc(\.\w+)?|ignore)|\.markdownlint[\w.-]*|\.flowconfig`,
		},
		lang.TestFile: {`.+[._-]test\.[cm]?[jt]sx?|.+\.(spec|cy|e2e-spec|test-d)\.[cm]?[jt]sx?|test(-.+)?\.[cm]?[jt]s`},
		// Only at the root: "spec" is also a common name for a package of product code.
		lang.TestPath:   {`^spec/.*\.[cm]?[jt]sx?$`},
		lang.TestFolder: {`__(tests?|snapshots|mocks|fixtures)__`},
		lang.Installed:  {`node_modules`},
		lang.Scratch:    {`node_modules`},
		lang.SourceFile: {`.+\.[cm]?[jt]sx?`},
		lang.LockFile: {
			`package-lock\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?|deno\.lock`,
		},
		lang.GeneratedFile: {`.+\.(min\.js|[cm]?js\.map|snap|(gen|generated)\.[jt]sx?)`},

		lang.SetsTestsApart: {`['"]@playwright/test['"]|\bcy\.\w+\(|\b(?:skipIf|runIf)\(`},
		lang.SilencesFile:   {`/[/*]\s*(@ts-nocheck|(es|ox)lint-disable[ *]|eslint \S+: |biome-ignore-all)`},
		lang.UsesTestLibrary: {
			`['"](node:test|vitest|@jest/globals|chai|sinon|supertest|@testing-library/[\w-]+)['"]|\b(jest|vi)\.\w+\(`,
		},
		lang.IncludesTests: {`\b(?:testMatch|roots|include|spec)["']?\s*:`},
		lang.ExcludesTests: {`\b(?:testPathIgnorePatterns|exclude|ignore)["']?\s*:`},

		lang.CannotStart: {
			`npm (ERR!|error) ([Mm]issing script|enoent)|Could not find '`,
			`Error( \[ERR_MODULE_NOT_FOUND\])?: Cannot find (module|package)`,
		},
		lang.ErrorLine:     {`npm (ERR!|WARN|error|warn)`},
		lang.NotDownloaded: {`npm (?:ERR!|error) code ENOTCACHED`},
		lang.StaleLock: {
			`can only install packages when your package\.json and|ERR_PNPM_(?:OUTDATED|NO)_LOCKFILE`,
			`lockfile (?:needs to be updated|would have been modified|had changes)`,
			`can only install with an existing package-lock`,
		},
		lang.NoNetwork:    {`\b(?:ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b`},
		lang.ImportFailed: {`cannot find (module|package)|MODULE_NOT_FOUND|(could not|failed to|can't) resolve`},
	},
	Names: lang.Names{
		lang.Manifests: `package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml
			.npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs bun.lock bun.lockb
			deno.json deno.jsonc deno.lock jsr.json bower.json`,
		lang.TestHooks: "before beforeEach beforeAll after afterEach afterAll",
		lang.ResolvingSettings: `paths baseUrl rootDir outDir types typeRoots lib jsx jsxImportSource target module
			moduleResolution resolveJsonModule esModuleInterop allowImportingTsExtensions experimentalDecorators
			ecmaVersion sourceType`,
		lang.PackageFiles:         "index",
		lang.ProjectBins:          "node_modules/.bin",
		lang.HomeCaches:           ".npm .yarn .bun",
		lang.CredentialFiles:      ".npmrc etc/npmrc",
		lang.CredentialVariables:  "NPM_CONFIG_USERCONFIG npm_config_userconfig NPM_CONFIG_GLOBALCONFIG",
		lang.InstallationMarks:    "include/node",
		lang.PackageFolders:       "node_modules",
		lang.RootVariables:        "NVM_DIR",
		lang.CertificateVariables: "NODE_EXTRA_CA_CERTS",
	},
	Env: lang.Env{
		lang.Always:  {"npm_config_update_notifier": "false"},
		lang.Offline: {"npm_config_offline": "true", "YARN_ENABLE_NETWORK": "0", "COREPACK_ENABLE_NETWORK": "0"},
		// By default npm waits 70 seconds before it gives up on a registry.
		lang.WithMirrors: {"npm_config_fetch_retry_mintimeout": "500", "npm_config_fetch_retry_maxtimeout": "2000"},
		lang.OnHost:      {"npm_config_update_notifier": "false"},
	},
	Mirror: lang.Mirror{
		Query: []string{"npm", "config", "get", "registry", "cafile", "globalconfig"}, Configure: configureMirror,
	},

	FindChecks:             findChecks,
	RunsMembers:            runsMembers,
	OnlyDependenciesDiffer: onlyDependenciesDiffer,
	Install:                install,
	Follow:                 followPackageScripts,

	ChecksNothing: checksNothing,
	Runners:       runners,
	Scan:          scanner.Scan,
	FindTests:     findTests,
	PublicAPI:     publicAPI,
	ListsEntries:  "package.json",
	Dependencies:  dependencies,

	Recorder: recorder,
	Probing:  &probing,
	Readers: []lang.Reader{
		{Read: readJest}, {Read: readVitest}, {Read: readMocha}, {Read: readNodeTest}, {Read: readBunTest},
	},
	WithTestSide: withTestSide,
}
