package node

import (
	"bytes"
	"slices"
	"strings"

	"github.com/handoff-gate/handoff/internal/ecosystem/lang"
	"github.com/handoff-gate/handoff/internal/regexp"
)

var (
	// opensParameters follows the name of a function, or of a variable that holds one.
	opensParameters = regexp.MustCompile(
		`^\s*(?:=\s*(?:async\b\s*)?(?:function\b\s*\*?\s*[\w$]*)?)?\s*(?:<[^(]*>)?\s*\(`)
	oneParameter  = regexp.MustCompile(`^\s*=\s*(?:async\s+)?[\w$]+\s*=>`)
	parameterName = regexp.MustCompile(`^(\.\.\.)?[\w$]+`)
	returnType    = regexp.MustCompile(`^\s*:([^{;=\n]+)`)
	hasMembers    = regexp.MustCompile(`\b(class|interface|enum)\s+[\w$]+$`)
	isAlias       = regexp.MustCompile(`\btype\s+[\w$]+$`)
	opensObject   = regexp.MustCompile(`^\s*(?:<[^=]*>)?\s*=\s*\{`)
	literals      = regexp.MustCompile(`^\s*=((?:\s*\|?\s*['"][^'"]*['"])+)`)
	member        = regexp.MustCompile(`(?m)(?:^|[;,{}])[ \t]*` +
		`((?:(?:public|static|readonly|abstract|async|get|set)\s+)*)` +
		`([A-Za-z$][\w$]*\??)`)
	endsMember = regexp.MustCompile(`^[ \t]*([(:=<,}\r\n]|$)`)
	compact    = strings.NewReplacer(" ", "", "\n", "", "\t", "", "\r", "", "'", `"`).Replace
)

// shapeAt describes the declaration whose name ends at an offset: a function's signature or a type's members.
func shapeAt(code lang.Code, start, nameEnd int) string {
	opening := code.Shape[start:nameEnd]
	rest := code.Shape[nameEnd:]
	switch {
	case hasMembers.MatchString(opening), isAlias.MatchString(opening) && opensObject.MatchString(rest):
		return membersOf(code, nameEnd+max(0, strings.IndexByte(rest, '{')))
	case isAlias.MatchString(opening) && literals.MatchString(rest):
		values := strings.Split(strings.Trim(compact(literals.FindStringSubmatch(code.Text[nameEnd:])[1]), "|"), "|")
		return strings.Join(slices.Sorted(slices.Values(values)), "|")
	case oneParameter.MatchString(rest):
		return "(_)"
	}
	open := opensParameters.FindStringIndex(rest)
	if open == nil {
		return ""
	}
	at := nameEnd + open[1] - 1
	result := ""
	if m := returnType.FindStringSubmatch(code.Text[code.End(at):]); m != nil {
		result = compact(m[1])
	}
	return parametersAt(code, at) + "\n" + result
}

func parametersAt(code lang.Code, open int) string {
	parameters := code.Items(open)
	for i, parameter := range parameters {
		parameters[i] = compact(parameterName.ReplaceAllString(parameter, "${1}_"))
	}
	return "(" + strings.Join(parameters, ", ") + ")"
}

// membersOf lists the names that a class, an interface or an enum makes public, with the parameters of its methods.
func membersOf(code lang.Code, open int) string {
	// Only the brackets of what is nested stay.
	outline := []byte(code.Shape[open:code.End(open)])
	for i := 1; i < len(outline); i++ {
		if strings.IndexByte("([{", outline[i]) >= 0 {
			end := min(len(outline), code.End(open+i)-open) - 1
			copy(outline[min(i+1, end):end], strings.Repeat(" ", max(0, end-i-1)))
			i = max(i, end)
		}
	}
	var members []string
	for _, at := range member.FindAllSubmatchIndex(outline, -1) {
		name := string(outline[at[4]:at[5]])
		switch rest := outline[at[5]:]; {
		case !endsMember.Match(rest):
		case bytes.HasPrefix(rest, []byte("(")):
			members = lang.AppendNew(members, name+parametersAt(code, open+at[5]))
		default:
			members = lang.AppendNew(members, name)
		}
	}
	slices.Sort(members)
	return "{" + strings.Join(members, ", ") + "}"
}
