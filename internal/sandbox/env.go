package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// env builds a confined command's environment from nothing.
func (w *Workspace) env(dir string) map[string]string {
	tools := w.sandbox.tools
	env := map[string]string{
		"PATH":    strings.Join(append(projectPath(TreePath, dir), tools.path...), ":"),
		"HOME":    homePath,
		"USER":    userName,
		"LOGNAME": userName,
		"SHELL":   w.sandbox.bash,
		"LANG":    "C.UTF-8",
		"CI":      "true",
		"TMPDIR":  "/tmp",

		// Fail at once rather than wait for a network that is not there.
		"GOPROXY":                       "off",
		"GOTOOLCHAIN":                   "local",
		"npm_config_offline":            "true",
		"npm_config_update_notifier":    "false",
		"YARN_ENABLE_NETWORK":           "0",
		"COREPACK_ENABLE_NETWORK":       "0",
		"PIP_NO_INDEX":                  "1",
		"PIP_RETRIES":                   "0",
		"PIP_DISABLE_PIP_VERSION_CHECK": "1",
		"UV_OFFLINE":                    "1",
		"CARGO_NET_OFFLINE":             "true",
		"RUSTUP_AUTO_INSTALL":           "0",
	}
	maps.Copy(env, tools.env)
	maps.Copy(env, w.spec.Env)
	return env
}

// userEnv is an unconfined command's environment. Later entries win.
func (w *Workspace) userEnv(dir string) []string {
	// Under a git hook, these would point a check's git at the real repository.
	gitLocations := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(gitLocations, name)
	})
	env = append(env, "CI=true", "PATH="+strings.Join(append(projectPath(w.tree.files(), dir), os.Getenv("PATH")), ":"))
	for name, value := range w.spec.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// projectPath lists the project's own tool folders, from dir up to the tree's root.
func projectPath(tree, dir string) []string {
	var folders []string
	for ; ; dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(tree, dir, "node_modules/.bin"), filepath.Join(tree, dir, ".venv/bin"))
		if dir == "." {
			return folders
		}
	}
}
