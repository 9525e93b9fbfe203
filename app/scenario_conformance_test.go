package app

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/handoff-gate/handoff/internal/fakehub"
)

// gitHubSpec is GitHub's OpenAPI description. It is nil without HANDOFF_CONFORMANCE_DIR.
type gitHubSpec struct{ *openapi3.T }

func loadGitHubSpec(t *testing.T) *gitHubSpec {
	dir := os.Getenv("HANDOFF_CONFORMANCE_DIR")
	if dir == "" {
		t.Log("HANDOFF_CONFORMANCE_DIR is not set, so requests are not compared with GitHub's description")
		return nil
	}
	document, err := openapi3.NewLoader().LoadFromFile(filepath.Join(dir, "github", "openapi.json"))
	if err != nil {
		t.Fatal(err)
	}
	return &gitHubSpec{document}
}

// validate checks an API request and the stand-in's reply.
func (spec *gitHubSpec) validate(r fakehub.Request) error {
	if spec == nil || r.Route == "" {
		return nil
	}
	path := spec.Paths.Value(r.Route)
	if path == nil && r.Route == "/user" {
		return nil // a description that is cut down to what Apps call lacks the sign-in's request
	}
	if path == nil || path.GetOperation(r.Method) == nil {
		return errors.New("GitHub has no such operation")
	}
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true}
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return strings.Join(err.JSONPointer(), ".") + ": " + err.Reason
	})
	request := &openapi3filter.RequestValidationInput{
		Request:    &http.Request{Method: r.Method, URL: r.URL, Header: r.Header, Body: io.NopCloser(bytes.NewReader(r.Body))},
		PathParams: r.Params,
		Route:      &routers.Route{Spec: spec.T, Path: r.Route, PathItem: path, Method: r.Method, Operation: path.GetOperation(r.Method)},
		Options:    options,
	}
	if string(bytes.TrimSpace(r.Body)) == "null" { // how ghinstallation asks for a token with no options
		request.Request.Body = http.NoBody
	}
	reply := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Options: options, Status: r.Status,
		Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(r.Reply)),
	}
	ctx := context.Background()
	if r.Status == http.StatusNotModified {
		return openapi3filter.ValidateRequest(ctx, request) // GitHub gives it on every list, described or not
	}
	return errors.Join(openapi3filter.ValidateRequest(ctx, request), openapi3filter.ValidateResponse(ctx, reply))
}

func TestGitHubSpecCatchesMistakes(t *testing.T) {
	spec := loadGitHubSpec(t)
	if spec == nil {
		t.SkipNow()
	}
	request, err := http.NewRequest(http.MethodPost, "/repos/acme/shop/check-runs", nil)
	if err != nil {
		t.Fatal(err)
	}
	err = spec.validate(fakehub.Request{
		Method: request.Method, URL: request.URL, Header: http.Header{"Content-Type": {"application/json"}},
		Route: "/repos/{owner}/{repo}/check-runs", Params: map[string]string{"owner": "acme", "repo": "shop"},
		Body: []byte(`{"name": "handoff"}`), Status: http.StatusCreated, Reply: []byte(`{}`),
	})
	for _, want := range []string{"request body", "response body"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a complaint about the %s", err, want)
		}
	}
}

func TestIntakeAcceptsRealPayloads(t *testing.T) {
	dir := os.Getenv("HANDOFF_CONFORMANCE_DIR")
	if dir == "" {
		t.Skip("HANDOFF_CONFORMANCE_DIR is not set")
	}
	files, err := filepath.Glob(filepath.Join(dir, "github", "payloads", "*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no payloads in %s (%v)", dir, err)
	}
	hub := startScenarioHub(t)
	server := startScenarioServer(t, hub, "")
	for _, file := range files {
		payload, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		name := filepath.Base(file)
		event, _, _ := strings.Cut(name, ".")
		status := server.post(fakehub.Delivery{GUID: name, Event: event, Payload: payload}, hub.WebhookSecret, func(*http.Request) {})
		if status/100 != 2 {
			t.Errorf("%s got %d", name, status)
		}
	}
}
