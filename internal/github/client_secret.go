package github

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/oauth2"
)

// ErrClientCredentials means that GitHub refuses a client id with its secret.
var ErrClientCredentials = errors.New("GitHub refuses the client id and the client secret")

// TryClientSecret returns nil if GitHub accepts them. It asks for a sign-in with a code that does not exist:
// GitHub objects to the credentials if they are wrong, and else to the code.
func TryClientSecret(ctx context.Context, webURL, clientID, clientSecret string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	client := oauth2.Config{ClientID: clientID, ClientSecret: clientSecret, Endpoint: oauth2.Endpoint{
		TokenURL:  strings.TrimRight(webURL, "/") + "/login/oauth/access_token",
		AuthStyle: oauth2.AuthStyleInParams,
	}}
	_, err := client.Exchange(ctx, rand.Text())
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		return errors.New("GitHub took a sign-in code that was made up")
	case !refused:
		return err
	case refusal.ErrorCode == "bad_verification_code":
		return nil
	case refusal.ErrorCode == "incorrect_client_credentials":
		return ErrClientCredentials
	case refusal.Response.StatusCode == http.StatusNotFound:
		return errors.New("it answered 404, so the client id or GitHub's address may be wrong")
	}
	// The refusal's own text holds the whole reply, in which a proxy may repeat the secret.
	return fmt.Errorf("GitHub answered %d %s", refusal.Response.StatusCode, refusal.ErrorCode)
}
