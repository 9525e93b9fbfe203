package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxTodos     = 200
	maxTodoBytes = 8 << 10
)

// A Todo is an item of the agent's task list.
type Todo struct {
	Status, Title, Details string
	id                     string
}

// A plan is a text that the agent put to the user before it began the work.
type plan struct {
	text string
	turn int
}

func (r *recorder) proposePlan(text string) {
	if text = strings.TrimSpace(text); text != "" && r.offThread == "" {
		r.proposed = plan{strings.Clone(text), r.turn}
	}
}

// approvePlan records an approval. An empty text means the plan as it was proposed.
func (r *recorder) approvePlan(text string) {
	if text = cmp.Or(strings.TrimSpace(text), r.proposed.text); text != "" {
		r.approved = plan{strings.Clone(text), r.turn}
		r.proposed = plan{}
	}
}

// readApproval looks for the requests that the agents' programs write when the user accepts a plan.
// Those that start a new session hold the plan itself.
func (r *recorder) readApproval(request string) {
	first, rest, _ := strings.Cut(strings.TrimSpace(request), "\n")
	switch {
	case strings.EqualFold(strings.TrimSuffix(first, "."), "Implement the plan"):
		r.approvePlan("")
	case startsWithAny(first, "Implement the following plan:", "PLEASE IMPLEMENT THIS PLAN:",
		"A previous agent produced the plan below"):
		text, _, _ := strings.Cut(rest, "\nIf you need specific details from before exiting plan mode")
		r.approvePlan(text)
	}
}

// setTodos replaces the task list. titleField is the key of an item's title, which differs between tools.
func (r *recorder) setTodos(items gjson.Result, titleField string) {
	if r.offThread != "" || !items.IsArray() {
		return
	}
	earlier := r.Todos
	r.Todos = nil
	for _, item := range last(items.Array(), maxTodos) {
		todo := Todo{
			Status: head(item.Get("status").Str, maxTodoBytes),
			Title:  head(item.Get(titleField).Str, maxTodoBytes),
			id:     strings.Clone(item.Get("id").String()),
		}
		if i := indexOfTodo(earlier, todo.id); i >= 0 {
			todo.Details = earlier[i].Details
		}
		r.Todos = append(r.Todos, todo)
	}
}

// updateTodo adds or changes one task, from the input of Claude Code's TaskCreate or TaskUpdate.
func (r *recorder) updateTodo(id string, input gjson.Result) {
	i := indexOfTodo(r.Todos, id)
	if i < 0 { // it is new, or another session made it
		r.Todos = append(last(r.Todos, maxTodos-1), Todo{Status: "pending", Title: "Task " + id, id: strings.Clone(id)})
		i = len(r.Todos) - 1
	}
	todo := &r.Todos[i]
	todo.Status = cmp.Or(head(input.Get("status").Str, maxTodoBytes), todo.Status)
	todo.Title = cmp.Or(head(input.Get("subject").Str, maxTodoBytes), todo.Title)
	todo.Details = cmp.Or(head(input.Get("description").Str, maxTodoBytes), todo.Details)
	if todo.Status == "deleted" {
		r.Todos = slices.Delete(r.Todos, i, i+1)
	}
}

func indexOfTodo(todos []Todo, id string) int {
	return slices.IndexFunc(todos, func(t Todo) bool { return id != "" && t.id == id })
}
