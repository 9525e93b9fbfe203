package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// serverTimeout is how long GitHub waits for the server.
	serverTimeout  = 10 * time.Second
	maxAnswerBytes = 4 << 10
)

// A wrongAnswer is not what a working server says.
type wrongAnswer struct {
	address string
	status  int
	text    string
}

func (a wrongAnswer) Error() string {
	if a.text == "" || strings.HasPrefix(a.text, "<") { // a proxy's page says no more than its status
		a.text = http.StatusText(a.status)
	}
	return fmt.Sprintf("%s answers %d (%.200s)", a.address, a.status, a.text)
}

// ask follows no redirect, since GitHub follows none. The status is 0 if no answer came.
func ask(ctx context.Context, method, address string, body []byte, header http.Header) (int, string, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	if header != nil {
		request.Header = header
	}
	client := http.Client{
		Timeout:       serverTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // the caller names the address
	}
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	return response.StatusCode, strings.TrimSpace(string(text)), err
}
