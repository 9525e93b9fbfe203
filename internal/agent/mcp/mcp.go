// Package mcp serves the agent's commands as MCP tools. Each call runs the
// command itself, so a tool and its command cannot drift apart.
package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/handoff-gate/handoff/internal/agent/draft"
)

const (
	// maxStderrBytes is how much of the end of a command's standard error goes with its answer.
	maxStderrBytes = 8 << 10
	stopTimeout    = 15 * time.Second
)

// Serve answers on standard input and output until the client leaves. program is the handoff binary.
func Serve(ctx context.Context, program, version string) error {
	options := &sdk.ServerOptions{Instructions: instructions}
	server := sdk.NewServer(&sdk.Implementation{Name: "handoff", Version: version}, options)
	draftSchema, err := jsonschema.For[draftInput](&jsonschema.ForOptions{TypeSchemas: listSchema()})
	if err != nil {
		return err
	}
	add[draftInput](server, program, &sdk.Tool{Name: "draft", Description: draftHelp, InputSchema: draftSchema})
	add[verifyInput](server, program, &sdk.Tool{Name: "verify", Description: verifyHelp})
	readOnly := &sdk.ToolAnnotations{ReadOnlyHint: true}
	add[resumeInput](server, program, &sdk.Tool{Name: "resume", Description: resumeHelp, Annotations: readOnly})
	return server.Run(ctx, &sdk.StdioTransport{})
}

// A call is one run of the program.
type call struct {
	dir, stdin string
	args       []string
}

// flags turns the fields of a tool's input into the flags of the same names, except for the fields in skip.
// The equals sign keeps a value from being read as another flag.
func flags(input any, skip ...string) (args []string) {
	for field, value := range reflect.ValueOf(input).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if slices.Contains(skip, name) || value.IsZero() {
			continue
		}
		texts, isList := reflect.TypeAssert[list](value)
		if !isList {
			texts = []string{asText(value.Interface())}
		}
		for _, text := range texts {
			if text != "" {
				args = append(args, "--"+strings.ReplaceAll(name, "_", "-")+"="+text)
			}
		}
	}
	return args
}

func add[In interface{ call() call }](server *sdk.Server, program string, tool *sdk.Tool) {
	handle := func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		result, err := in.call().run(ctx, program)
		return result, nil, err
	}
	sdk.AddTool(server, tool, handle)
}

func (c call) run(ctx context.Context, program string) (*sdk.CallToolResult, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, c.args...)
	cmd.Dir = c.dir
	cmd.Stdin = strings.NewReader(c.stdin)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopTimeout
	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	if err != nil && !exited {
		return nil, fmt.Errorf("run handoff %s: %w", c.args[0], err)
	}
	// Status 1 is an answer: a failed check, or a blocked verdict.
	result := &sdk.CallToolResult{IsError: exited && exit.ExitCode() != 1}
	for _, text := range [][]byte{stdout.Bytes(), endOfProgress(stderr.Bytes())} {
		if len(text) > 0 {
			result.Content = append(result.Content, &sdk.TextContent{Text: strings.ToValidUTF8(string(text), "")})
		}
	}
	return result, nil
}

// endOfProgress shortens what a command printed as it worked. The notes that end a draft are kept whole.
func endOfProgress(stderr []byte) []byte {
	end := bytes.LastIndex(stderr, []byte("\n"+draft.NotesHeading+"\n"))
	if end < 0 {
		end = len(stderr)
	}
	return stderr[max(0, end-maxStderrBytes):]
}
