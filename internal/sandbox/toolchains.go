package sandbox

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem"
	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
)

const (
	systemFolders = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /sys/devices/system/cpu"
	// No toolchain is shown from inside these.
	reservedFolders = "/etc /run /var/run /var/tmp /proc /sys /dev " + TreePath + " " + homePath
	// These hold much besides toolchains, so they are never shown whole.
	sharedFolders = "/tmp /var/lib /opt /srv /mnt /media /home"
	// installationPieces are the folders beside a bin folder that programs load.
	installationPieces = "lib lib64 libexec include share"
)

var (
	privateHomeFolders = ecosystem.Names(lang.PrivateHomeFolders,
		".local .local/share .local/state .config .cache .ssh .aws .gnupg .docker .kube")
	installationMarks = ecosystem.Names(lang.InstallationMarks, "Cellar shims")
	credentialFiles   = ecosystem.Names(lang.CredentialFiles, "credentials .netrc .env")
	versionFiles      = ecosystem.Names(lang.VersionFiles, "version versions")
	packageFolders    = ecosystem.Names(lang.PackageFolders, "")
	userInstalls      = ecosystem.List(func(l lang.Language) []lang.UserInstall { return l.UserInstalls })
)

// toolchains is what the sandbox shows of the host's programs.
type toolchains struct {
	mounts  []mount
	path    []string
	env     map[string]string
	secrets []string // hidden where they exist
}

// Fingerprint changes when a program is installed or removed. It means nothing on another machine.
func (s *Sandbox) Fingerprint() string {
	sum := sha256.New()
	fmt.Fprintln(sum, s.unconfined)
	folders := filepath.SplitList(os.Getenv("PATH"))
	if s.tools != nil {
		fmt.Fprintln(sum, s.tools.env)
		folders = slices.Clone(s.tools.path)
		// Version managers switch versions without touching a folder on PATH.
		for _, m := range s.tools.mounts {
			for _, name := range versionFiles {
				if m.kind == readOnly {
					folders = append(folders, m.src+"/"+name)
				}
			}
		}
	}
	for _, name := range folders {
		// Every shell start touches pyenv's shims.
		if info, err := os.Stat(name); err == nil && filepath.Base(name) != "shims" {
			fmt.Fprintln(sum, name, info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// A finder collects the host paths that the programs on PATH need.
type finder struct {
	homes   []string
	shared  []string
	shown   []string
	scanned map[string]bool
	env     map[string]string
}

func findToolchains(getenv func(string) string) *toolchains {
	f := newFinder(getenv("HOME"))
	t := &toolchains{env: f.env}
	for _, dir := range filepath.SplitList(getenv("PATH") + ":/usr/local/bin:/usr/bin:/bin") {
		if !filepath.IsAbs(dir) {
			continue
		}
		dir = filepath.Clean(dir)
		if !f.allowed(dir) {
			dir = resolve(dir) // such as a per-shell link under /run
		}
		if f.allowed(dir) && !slices.Contains(t.path, dir) {
			t.path = append(t.path, dir)
			f.programs(dir)
		}
	}
	for _, name := range ecosystem.Names(lang.RootVariables, "") {
		f.variable(name, getenv(name))
	}
	for _, name := range ecosystem.Names(lang.VersionVariables, "") {
		if value := getenv(name); value != "" {
			f.env[name] = value
		}
	}

	systems := strings.Fields(systemFolders)
	for _, dir := range systems {
		if target, err := os.Readlink(dir); err == nil {
			t.mounts = append(t.mounts, mount{kind: link, src: target, dest: dir})
		} else if exists(dir) {
			t.mounts = append(t.mounts, mount{kind: system, src: resolve(dir), dest: dir})
		}
	}
	for _, dir := range outermost(f.shown) {
		if !withinAny(dir, systems) {
			t.mounts = append(t.mounts, mount{kind: readOnly, src: resolve(dir), dest: dir})
		}
	}
	// asdf and mise look upward from the tree for the versions to use.
	if versions := filepath.Join(getenv("HOME"), ".tool-versions"); filepath.IsAbs(versions) && exists(versions) {
		t.mounts = append(t.mounts, mount{kind: readOnly, src: resolve(versions), dest: "/.tool-versions"})
	}
	t.secrets = f.secrets()
	for _, name := range ecosystem.Names(lang.CredentialVariables, "NETRC") {
		if file := getenv(name); filepath.IsAbs(file) {
			t.secrets = append(t.secrets, file)
		}
	}
	return t
}

func newFinder(home string) *finder {
	f := &finder{shared: strings.Fields(sharedFolders), scanned: map[string]bool{}, env: map[string]string{}}
	homes, _ := filepath.Glob("/home/*")
	homes = append(homes, "/root", home)
	if account, err := user.Current(); err == nil {
		homes = append(homes, account.HomeDir)
	}
	for _, home := range homes {
		if !filepath.IsAbs(home) {
			continue
		}
		home = resolve(home)
		f.homes = append(f.homes, home)
		f.shared = append(f.shared, home)
		for _, name := range privateHomeFolders {
			f.shared = append(f.shared, resolve(filepath.Join(home, name)))
		}
	}
	f.shared = append(f.shared, resolve(os.TempDir()))
	return f
}

// allowed reports whether a path exists and is narrow enough to show.
func (f *finder) allowed(name string) bool {
	reserved := strings.Fields(reservedFolders)
	for _, name := range []string{name, resolve(name)} {
		holds := func(other string) bool { return within(other, name) }
		if withinAny(name, reserved) || slices.ContainsFunc(reserved, holds) || slices.ContainsFunc(f.shared, holds) {
			return false
		}
	}
	return exists(name)
}

func (f *finder) show(name string) bool {
	if !f.allowed(name) {
		return false
	}
	f.shown = append(f.shown, name, resolve(name))
	return true
}

// variable shows an installation and names it in the environment.
func (f *finder) variable(name, dir string) {
	if filepath.IsAbs(dir) && f.show(filepath.Clean(dir)) {
		f.env[name] = dir
	}
}

// programs shows a folder of programs, its installation, and what its links lead to.
func (f *finder) programs(dir string) {
	if f.scanned[dir] || !f.show(dir) {
		return
	}
	f.scanned[dir] = true
	if resolved := resolve(dir); resolved != dir {
		f.programs(resolved)
	}
	if slices.Contains([]string{"bin", "sbin", "shims", "condabin"}, filepath.Base(dir)) {
		f.installation(filepath.Dir(dir))
	}
	entries, _ := os.ReadDir(dir) // an unreadable folder has nothing to follow
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			f.follow(filepath.Join(dir, entry.Name()))
		}
	}
}

// installation shows the folder above a bin folder: whole if it is plainly a
// toolchain's own, and otherwise only the pieces that programs load.
func (f *finder) installation(root string) {
	has := func(name string) bool { return exists(filepath.Join(root, name)) }
	for _, install := range userInstalls {
		if install.Folder != filepath.Base(root) {
			continue
		}
		if f.show(filepath.Join(root, install.Show)) {
			f.env[install.Variable] = filepath.Join(root, install.Value)
		}
		return
	}
	switch filepath.Base(root) {
	case ".asdf":
		f.variable("ASDF_DATA_DIR", root)
	case "mise":
		f.variable("MISE_DATA_DIR", root)
	}
	if slices.ContainsFunc(installationMarks, has) && f.show(root) {
		return
	}
	if has(".git") || !f.allowed(root) {
		return
	}
	for name := range strings.FieldsSeq(installationPieces) {
		f.show(filepath.Join(root, name))
	}
}

// follow shows every step from a link to the program that it names.
func (f *finder) follow(name string) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return
	}
	// The chain ends, since Stat got through it.
	for {
		target, err := os.Readlink(name)
		if err != nil {
			return
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(resolve(filepath.Dir(name)), target)
		}
		name = filepath.Clean(target)
		dir := filepath.Dir(name)
		packages := packageFolderOf(name)
		switch {
		case withinAny(name, strings.Fields(systemFolders)), within(name, "/etc"):
		case packages != "":
			f.show(packages)
		case filepath.Base(dir) == "bin", within(dir, "/opt") && dir != "/opt":
			f.programs(dir)
		default:
			f.show(name)
		}
	}
}

// packageFolderOf returns the outermost folder of packages that holds a file, or "".
func packageFolderOf(file string) string {
	for _, name := range packageFolders {
		if before, _, found := strings.Cut(file, "/"+name+"/"); found {
			return before + "/" + name
		}
	}
	return ""
}

// secrets lists what to hide inside the folders that are shown.
func (f *finder) secrets() []string {
	secrets := []string{"/usr/src", "/usr/local/src"}
	for _, home := range f.homes {
		// Service accounts have homes such as /usr/sbin, which must stay.
		if within(home, "/usr/home") {
			secrets = append(secrets, home)
		}
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(append(f.shown, "/usr", "/usr/local")))) {
		for _, name := range credentialFiles {
			name = filepath.Join(dir, name)
			if info, err := os.Stat(name); err != nil || !info.IsDir() {
				secrets = append(secrets, name)
			}
		}
	}
	return secrets
}
