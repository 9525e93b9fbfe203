package testdiff

import (
	"slices"

	"github.com/handoff-gate/handoff/internal/syntax"
)

// A definition gives a name to something that other code can use.
type definition struct {
	// owner is the type that it is a member of, if there is one.
	name, owner string
	// item is the whole statement. It is nil for a parameter.
	item syntax.Item
	// parameters is zero unless it can be called.
	parameters syntax.Node
	// isOptional is set for a parameter that a caller may leave out.
	isOptional bool
}

// assignmentIn returns the place of a statement's own assignment, or -1.
func assignmentIn(item syntax.Item) int { return item.Index("= := += -= *= /= |=") }

// definedName returns the place of the name that a statement defines, or -1.
func definedName(item syntax.Item) int {
	assignment := assignmentIn(item)
	if i := item.Index(defining + " " + typeWords); i >= 0 && (assignment < 0 || i < assignment) {
		hasReceiver := item.At(i+1).IsCall() && item.At(i+3).IsCall()
		switch {
		case hasReceiver, item.At(i + 1).Is("*"):
			return wordAt(item, i+2)
		case item.At(i+1).Is("self") && item.At(i+2).Is("."):
			return wordAt(item, i+3)
		case item[i].Is("struct interface") && i > 0 && item.At(i+1).Kind == syntax.Block:
			return wordAt(item, i-1)
		case item.At(i+1).Kind == syntax.Word && !item.At(i-1).Is("."):
			return i + 1
		}
	}
	if item.At(0).Is("macro_rules") {
		return wordAt(item, 2)
	}
	if item.At(0).Is(control + " try catch except return") {
		return -1
	}
	if assignment < 0 && item.At(0).Is("var let") {
		return wordAt(item, 1)
	}
	if assignment > 0 {
		if i := item[:assignment].Index(declaring); i >= 0 && item[i].Is("const var") {
			return wordAt(item, i+1)
		}
		if annotation := item[:assignment].Index(":"); annotation > 0 {
			return wordAt(item, annotation-1)
		}
		return wordAt(item, assignment-1)
	}
	// A method has only its parameters and its block to show for it.
	call := slices.IndexFunc(item, syntax.Node.IsCall)
	if call > 0 && item.Last().Kind == syntax.Block && !item.At(call-2).Is(".") {
		return wordAt(item, call-1)
	}
	return -1
}

func wordAt(item syntax.Item, i int) int {
	if item.At(i).Kind != syntax.Word || item.At(i).Text == "" {
		return -1
	}
	return i
}

// definitionsIn lists what a statement defines, with the members of a type, but not a function's own variables.
func definitionsIn(item syntax.Item, owner string) (found []definition) {
	if symbol := item.At(1).Items; item.At(0).Is("let subject") && len(symbol) == 1 {
		return []definition{{name: symbol[0].Last().Text, item: item}}
	}
	at := definedName(item)
	if at < 0 {
		return membersIn(item, owner)
	}
	d := definition{name: item[at].Text, owner: owner, item: item}
	isType := item[:at].Index(typeWords) >= 0
	if !isType {
		d.parameters = parametersOf(item, at)
	}
	if item[at].Is("__init__ constructor initialize") {
		d.name = owner
	}
	found = append(append(found, d), parametersIn(d.parameters)...)
	if d.parameters.Text != "" {
		return append(found, fieldsSetIn(item)...)
	}
	for _, n := range item[at+1:] {
		if n.Text == "{" {
			for _, member := range n.Items {
				found = append(found, definitionsIn(member, d.name)...)
			}
		}
	}
	return found
}

// membersIn finds the fields and constants that stand with no keyword, in a type or in a group of declarations.
func membersIn(item syntax.Item, owner string) (found []definition) {
	if item.At(0).Is("const var type export") && item.At(1).Kind >= syntax.List {
		for _, inner := range item[1].Items {
			found = append(found, membersIn(inner, item[0].Text)...)
		}
		return found
	}
	if owner == "" {
		return nil
	}
	startsMember := true
	for i, n := range item {
		startsMember = startsMember || item[i-1].Is(",") || n.Line > item[i-1].EndLine
		isTypedFirst := item[0].Is("public private protected") && i == len(item)-1
		if n.Kind == syntax.Word && !n.Is(modifiers) && (startsMember || isTypedFirst) {
			d := definition{name: n.Text, owner: owner, item: item, parameters: parametersOf(item, i)}
			found = append(found, d)
			startsMember = false
		}
	}
	return found
}

// parametersOf tells the parentheses of a function from those of a call.
func parametersOf(item syntax.Item, name int) syntax.Node {
	rest := item[name+1:]
	call := slices.IndexFunc(rest, syntax.Node.IsCall)
	isValue := rest.At(0).Is("= := :")
	if call < 0 || (isValue && rest.Index("=> function func") < 0) {
		return syntax.Node{}
	}
	return rest[call]
}

func parametersIn(list syntax.Node) (found []definition) {
	for _, parameter := range list.Items {
		switch parameter[0].Kind {
		case syntax.List:
			found = append(found, parametersIn(parameter[0])...)
		case syntax.Word:
			found = append(found, definition{name: parameter[0].Text, isOptional: isOptional(parameter)})
		}
	}
	return found
}

func isOptional(parameter syntax.Item) bool {
	return parameter.Index("= ? ...") >= 0 || parameter[0].Is("*")
}

// fieldsSetIn finds the fields that a method gives to its own object.
func fieldsSetIn(method syntax.Item) (found []definition) {
	for inner := range method.All() {
		if inner.At(0).Is("self this") && inner.At(1).Is(".") && inner.At(3).Is("= :") {
			found = append(found, definition{name: inner[2].Text, item: inner})
		}
	}
	return found
}

// localsOf lists the names that a test or a helper binds for itself.
func localsOf(item syntax.Item) wordSet {
	locals := wordSet{}
	add := func(nodes syntax.Item) {
		for name := range wordsOf(nodes) {
			locals[name] = true
		}
	}
	for inner := range item.All() {
		end := inner.Index("= :=")
		if inner.Index("for") >= 0 {
			end = inner.Index("in of :=")
		}
		if end > 0 && inner[:end].Index(".") < 0 && inner[end-1].Text != "[" {
			add(inner[:end])
		}
		for i, n := range inner {
			isParameters := inner.At(i+1).Is("=>") || (n.IsCall() && inner[:i].Index(defining) >= 0)
			switch {
			case isParameters, inner.At(i - 1).Is("as def func function var"):
				add(inner[i : i+1])
			case inner.At(i-1).Is("struct var const") && n.Kind == syntax.Block:
				for _, field := range n.Items {
					add(field[:max(1, len(field)-1)])
				}
			}
		}
	}
	return locals
}
