// Package mcp serves the agent's commands as MCP tools. Each call runs the
// command itself, so a tool and its command cannot drift apart.
package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxRemarkBytes is how much of the end of a command's standard error goes with its answer.
	maxRemarkBytes = 8 << 10
	stopTimeout    = 15 * time.Second
)

// Serve answers on standard input and output until the client leaves. program is the handoff binary.
func Serve(ctx context.Context, program, version string) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "handoff", Version: version}, &sdk.ServerOptions{Instructions: instructions})
	add[draftInput](server, program, &sdk.Tool{Name: "draft", Description: draftHelp})
	add[verifyInput](server, program, &sdk.Tool{Name: "verify", Description: verifyHelp})
	add[resumeInput](server, program, &sdk.Tool{Name: "resume", Description: resumeHelp, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}})
	return server.Run(ctx, &sdk.StdioTransport{})
}

// A call is one run of the program.
type call struct {
	dir, stdin string
	args       []string
}

// flag adds a flag that has a value other than the zero one. The equals sign keeps the value from being read as a flag.
func flag[T comparable](c *call, name string, value T) {
	if value != *new(T) {
		c.args = append(c.args, fmt.Sprintf("--%s=%v", name, value))
	}
}

func add[In interface{ call() call }](server *sdk.Server, program string, tool *sdk.Tool) {
	sdk.AddTool(server, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		result, err := in.call().run(ctx, program)
		return result, nil, err
	})
}

func (c call) run(ctx context.Context, program string) (*sdk.CallToolResult, error) {
	var answer, remarks bytes.Buffer
	cmd := exec.CommandContext(ctx, program, c.args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.dir, strings.NewReader(c.stdin), &answer, &remarks
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, stopTimeout
	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	if err != nil && !exited {
		return nil, err
	}
	// Status 1 is an answer: a failed check, or a blocked verdict.
	result := &sdk.CallToolResult{IsError: exited && exit.ExitCode() != 1}
	for _, text := range [][]byte{answer.Bytes(), remarks.Bytes()[max(0, remarks.Len()-maxRemarkBytes):]} {
		if len(text) > 0 {
			result.Content = append(result.Content, &sdk.TextContent{Text: strings.ToValidUTF8(string(text), "")})
		}
	}
	return result, nil
}
