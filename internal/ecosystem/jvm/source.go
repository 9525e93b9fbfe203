package jvm

import (
	"encoding/xml"
	"path"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var scanner = lang.NewScanner(lang.Syntax{Comment: lang.SlashComment, Text: `"""(?s:.*?)"""|` + lang.QuotedText})

const annotations = `(?:@[\w.]+(?:\((?:"[^"]*"|[^)"])*\))?\s+)*`

var tests = lang.TestPattern{
	// Before JUnit 4, only its name made a method a test.
	Start: regexp.MustCompile(annotations + `(?:@\w*Test(?:Factory)?\b(?:\([^)]*\))?\s+` + annotations +
		`(?:\w+\s+)*?(?:void|fun|def)\s+(\w+|` + "`[^`]+`" + `)|public void (test\w+))\s*\(`),
	Skips:   regexp.MustCompile(`@(Disabled\w*|Ignore)\b`),
	Repeats: regexp.MustCompile(`@(Parameterized|Repeated)Test|@TestFactory|\bfor\b`),
}

var gradleDependency = regexp.MustCompile(`(\w+)[ (]+['"]([\w.-]+:[\w.-]+):?([^'"]*)['"]|(\w+)[ (]+(libs\.[\w.]+)`)

func dependencies(file string, content []byte) (all []lang.Dependency, ok bool) {
	if lang.OneOf(path.Base(file), "build.gradle build.gradle.kts") {
		for _, m := range gradleDependency.FindAllStringSubmatch(scanner.Scan(content).Text, -1) {
			isDev := strings.HasPrefix(m[1]+m[4], "test")
			all = append(all, lang.Dependency{Name: m[2] + m[5], Version: m[3], Dev: isDev})
		}
		return all, true
	}
	var pom struct {
		Dependencies []struct {
			Group    string `xml:"groupId"`
			Artifact string `xml:"artifactId"`
			Version  string `xml:"version"`
			Scope    string `xml:"scope"`
		} `xml:"dependencies>dependency"`
	}
	if path.Base(file) != "pom.xml" || xml.Unmarshal(content, &pom) != nil {
		return nil, false
	}
	for _, d := range pom.Dependencies {
		all = append(all, lang.Dependency{Name: d.Group + ":" + d.Artifact, Version: d.Version, Dev: d.Scope == "test"})
	}
	return all, true
}
