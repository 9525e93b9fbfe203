package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// env builds a confined command's environment from nothing.
func (w *Workspace) env(c Command) map[string]string {
	env, path := maps.Clone(w.sandbox.tools.env), w.sandbox.tools.path
	if w.image != nil {
		env = imageEnv(w.spec.RootEnv)
		path = []string{env["PATH"]}
	}
	maps.Copy(env, map[string]string{
		"PATH":    strings.Join(append(projectPath(TreePath, c.Dir), path...), ":"),
		"HOME":    homePath,
		"USER":    userName,
		"LOGNAME": userName,
		"SHELL":   w.bash(),
		"LANG":    "C.UTF-8",
		"CI":      "true",
		"TMPDIR":  "/tmp",

		"npm_config_update_notifier":    "false",
		"PIP_DISABLE_PIP_VERSION_CHECK": "1",
	})
	maps.Copy(env, networkEnv(c.Proxy != ""))
	maps.Copy(env, serviceEnv(w.spec.Services))
	maps.Copy(env, w.spec.Env)
	maps.Copy(env, c.Env)
	return env
}

func networkEnv(proxied bool) map[string]string {
	if proxied {
		const proxy, direct = "http://" + proxyAddress, "localhost,127.0.0.1"
		return map[string]string{
			"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": direct,
			"http_proxy": proxy, "https_proxy": proxy, "no_proxy": direct,
			"GOTOOLCHAIN": "auto",
			// By default these wait some ten seconds for a registry that is not there.
			"PIP_RETRIES": "2", "UV_HTTP_RETRIES": "1", "CARGO_NET_RETRY": "1",
		}
	}
	// Fail at once rather than wait for a network that is not there.
	return map[string]string{
		"GOPROXY":                 "off",
		"GOTOOLCHAIN":             "local",
		"npm_config_offline":      "true",
		"YARN_ENABLE_NETWORK":     "0",
		"COREPACK_ENABLE_NETWORK": "0",
		"PIP_NO_INDEX":            "1",
		"PIP_RETRIES":             "0",
		"UV_OFFLINE":              "1",
		"CARGO_NET_OFFLINE":       "true",
		"RUSTUP_AUTO_INSTALL":     "0",
	}
}

// userEnv is an unconfined command's environment. Later entries win.
func (w *Workspace) userEnv(c Command) []string {
	// Under a git hook, these would point a check's git at the real repository.
	gitLocations := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(gitLocations, name)
	})
	env = append(env, "CI=true", "PATH="+strings.Join(append(projectPath(w.tree.files(), c.Dir), os.Getenv("PATH")), ":"))
	for _, added := range []map[string]string{w.spec.Env, c.Env} {
		for name, value := range added {
			env = append(env, name+"="+cmp.Or(w.spec.Files[value], value))
		}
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
