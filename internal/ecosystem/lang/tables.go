package lang

// Patterns holds regular expressions by topic. Any one of a topic's may match.
type Patterns map[Topic][]string

// A Topic is something that Patterns recognise. Each group of topics has its own range of numbers.
type Topic int

// Commands. A pattern matches whole words from the start of a command, whose program has no folder.
// If several of the topics from CompilesTests to Builds match, the first one counts.
const (
	CompilesTests  Topic = iota // compiles the tests and runs none
	RunsTests                   // runs tests
	Lints                       // lints, or checks formatting
	Compiles                    // builds, and so checks types
	ChecksTypes                 // only checks types
	Builds                      // builds, and checks no types
	Formats                     // lints only with an option such as --check
	HasInit                     // a check that also has subcommands such as init or cache, which check nothing
	Prepares                    // installs or migrates
	AddsPackage                 // adds or removes a dependency, if a package's name follows
	Publishes                   // uploads a package to a registry
	Serves                      // never exits
	Wrapper                     // runs the command that follows, like `uv run`
	Launcher                    // comes before a tool's name, like `python -m`
	ListsFiles                  // passes even when it finds something, and prints the files' names
	ExaminesOutput              // may judge another command's output
	Evaluates                   // runs its next argument as code, like `node -e`
	Disarmed                    // runs nothing or cannot fail; the one group is the option that does this
	FormatsByTask               // rewrites files when followed by fmt, format, fix or generate
	Edits                       // rewrites files; this one may end inside a word
)

// Programs, options and code. A pattern matches a whole name, option or expression.
const (
	OwnProgram        Topic = iota + 100 // needs this language's dependencies and no other's
	RunsAlone                            // a check even with no argument
	NeedsArguments                       // any other known program
	NamedLinter                          // a linter or formatter that sentences name, as in "ruff passes"
	NamedTypeChecker                     // the same for a type checker
	NamedRunner                          // the same for a test runner
	NamedLanguage                        // what sentences call the language, as in "the Go tests"; in lower case
	NamedLayer                           // the part of a product that is usually written in it, such as "backend"
	AlsoEnglish                          // a program whose name starts ordinary sentences too; see Subcommand
	Subcommand                           // such a program with the first argument that makes it a command
	TaskRunner                           // runs the task that its first operand names
	TargetRunner                         // a task runner for which every operand is a task
	Interpreter                          // runs the script that its first operand names
	InlineInterpreter                    // is often given code that edits files
	DisarmingOption                      // keeps any check from running or failing
	SkipsTests                           // an option that leaves the tests out of a build
	PrintFunction                        // prints its argument
	InertCode                            // any other statement that cannot fail
	WritesFile                           // code that writes a file
)

// Files. A pattern matches a whole name, unless its comment says otherwise.
const (
	ProjectFile    Topic = iota + 200 // marks a folder that may offer checks
	RunnerConfig                      // decides which tests run; may include the folders just above it
	CheckerConfig                     // decides what a linter or a type checker reports
	TestFile                          // a test, snapshot or golden file
	TestPath                          // the same, matched anywhere in the whole path
	TestFolder                        // holds tests
	Installed                         // a folder of installed or built programs
	PrivateInstall                    // a folder of programs that exists only on one person's machine
	Scratch                           // what a test run leaves behind
	SourceFile                        // holds code
	InlineTests                       // a source file that may hold its own tests
	LockFile                          // follows from a manifest
	GeneratedFile                     // is written by a tool
)

// Contents. A pattern matches anywhere in a file.
const (
	SetsTestsApart  Topic = iota + 400 // a plain run leaves out the tests of such a file
	SilencesFile                       // a line that switches a checker off for its whole file
	UsesTestLibrary                    // shows that a source file helps tests
	IncludesTests                      // in a runner's configuration, precedes the only paths that a plain run has
	ExcludesTests                      // the same, for the paths or marks that it leaves out
)

// Output. A pattern matches anywhere in a command's output, unless its comment says otherwise.
const (
	CannotStart        Topic = iota + 300 // starts a line: the test command or its files do not exist
	ErrorLine                             // starts a line of output that looks like a command
	NotDownloaded                         // a dependency is not in the cache, and the tool is offline
	MaybeNotDownloaded                    // the same, but a real failure could print it too
	NoNetwork                             // the network was out of reach; case is ignored
	StaleLock                             // an install refuses a lock file that does not match its manifest
	ImportFailed                          // code uses something that is not installed; case is ignored
)

// Names holds lists of names, which spaces separate.
type Names map[NameKind]string

// A NameKind is what a list in Names holds.
type NameKind int

// The lists.
const (
	Manifests            NameKind = iota // lower-case globs for the names of manifests and lock files
	ManifestPaths                        // the same for whole paths
	ProjectBins                          // a project's own folders of programs, which go on PATH
	HomeCaches                           // folders in the home folder that are kept between runs
	PrivateHomeFolders                   // folders in a home folder that the sandbox never shows whole
	CredentialFiles                      // files in an installation that the sandbox hides
	CredentialVariables                  // variables that name a file of settings, which the sandbox hides too
	InstallationMarks                    // paths that show that a folder is one toolchain's own
	PackageFolders                       // folders that are shown whole when a link on PATH leads into them
	VersionFiles                         // paths in an installation that change when its version does
	RootVariables                        // variables that name an installation
	VersionVariables                     // variables that choose a version in an installation
	ImageCacheVariables                  // variables with which images put a cache in their read-only root
	TestHooks                            // globs for the names that make code run around tests without a call
	ResolvingSettings                    // a checker's settings that say how to read the code, and switch nothing off
	PackageFiles                         // source files that stand for their folder, without an extension
	CertificateVariables                 // variables that name a file of trusted certificates
)

// Env holds environment variables by situation.
type Env map[Situation]map[string]string

// A Situation is when variables are set.
type Situation int

// The situations.
const (
	Always      Situation = iota // every command in the sandbox
	Online                       // a command behind the proxy
	Offline                      // a command with no network, which should fail at once and not wait for one
	WithMirrors                  // setup, and the checks that use its downloads
	OnHost                       // a question to one of the host's own tools
)
