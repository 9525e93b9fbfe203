package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The sandbox's user and host, as commands see them.
const (
	userName  = "sandbox"
	userID    = "1000"
	hostName  = "sandbox"
	machineID = "0123456789abcdef0123456789abcdef"
	// emptyFile is what a hidden file looks like. An unreadable one would stop Yarn.
	emptyFile = "resolv.conf"
)

// Parts of the host's /etc that toolchains need. Files that can hold
// credentials (npmrc, pip.conf, Maven's settings.xml, ssl/private) are not among them.
const (
	// Copied once, since every mount adds to the start of every run.
	copiedEtc = `os-release debian_version localtime timezone services protocols mime.types shells locale.alias
		ld.so.conf ld.so.conf.d/* ld-musl-* ssl/openssl.cnf ssl/cert.pem pki/tls/openssl.cnf pki/tls/cert.pem
		maven/m2.conf maven/logging/* python*/sitecustomize.py python*/debian_config chromium.d/default-flags`
	mountedEtc = `alternatives ld.so.cache ssl/certs ca-certificates/extracted pki/tls/certs pki/ca-trust pki/java
		crypto-policies java java-* fonts php R mono texmf`
)

func (s *Sandbox) etcDir() string { return filepath.Join(s.dir, scratchPrefix+"etc") }

// buildEtc writes the sandbox's /etc in dir, and returns what to mount inside it.
func buildEtc(dir string) ([]mount, error) {
	files := map[string]string{
		"passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n" +
			userName + ":x:" + userID + ":" + userID + "::" + homePath + ":/bin/bash\n",
		"group":         "root:x:0:\nnogroup:x:65534:\n" + userName + ":x:" + userID + ":\n",
		"hosts":         "127.0.0.1 localhost " + hostName + "\n::1 localhost ip6-localhost\n",
		"hostname":      hostName + "\n",
		"machine-id":    machineID + "\n",
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
		emptyFile:       "",
		// Git must not compare inodes and owners: the index was written for another copy.
		"gitconfig": "[user]\nname = Handoff\nemail = handoff@localhost\n" +
			"[core]\ncheckStat = minimal\ntrustctime = false\n",
	}
	for _, name := range globEtc(copiedEtc) {
		if info, err := os.Stat(name); err != nil || info.Mode()&0o004 == 0 {
			continue
		}
		if content, err := os.ReadFile(name); err == nil {
			files[strings.TrimPrefix(name, "/etc/")] = string(content)
		}
	}
	var mounts []mount
	var errs []error
	for _, name := range globEtc(mountedEtc) {
		info, err := os.Stat(name)
		if err != nil {
			continue
		}
		mounts = append(mounts, mount{kind: system, src: resolve(name), dest: name})
		if point := strings.TrimPrefix(name, "/etc/"); info.IsDir() {
			errs = append(errs, os.MkdirAll(filepath.Join(dir, point), 0o755))
		} else {
			files[point] = ""
		}
	}
	for name, content := range files {
		name = filepath.Join(dir, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644))
	}
	// The server's umask must not keep the guest out.
	errs = append(errs, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.Chmod(name, 0o755)
		}
		return os.Chmod(name, 0o644)
	}))
	return mounts, errors.Join(errs...)
}

func globEtc(patterns string) []string {
	var names []string
	for pattern := range strings.FieldsSeq(patterns) {
		matches, _ := filepath.Glob("/etc/" + pattern) // the patterns are constants
		names = append(names, matches...)
	}
	return names
}
