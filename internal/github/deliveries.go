package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// A Hook is where and how GitHub sends the App's events.
type Hook struct {
	URL    string
	Signed bool
	// Insecure is set when GitHub does not verify the server's certificate.
	Insecure bool
}

// Hook reads the webhook's configuration.
func (a *App) Hook(ctx context.Context) (Hook, error) {
	var config struct {
		URL, Secret string
		InsecureSSL any `json:"insecure_ssl"` // a string or a number
	}
	if _, err := a.read(ctx, "app/hook/config", &config); err != nil {
		return Hook{}, fmt.Errorf("read the webhook's configuration: %w", err)
	}
	return Hook{
		URL:      config.URL,
		Signed:   config.Secret != "",
		Insecure: fmt.Sprint(config.InsecureSSL) == "1",
	}, nil
}

// A Delivery is one attempt to send an event. The attempts of one event share a GUID.
type Delivery struct {
	ID            int64
	GUID          string
	At            time.Time `json:"delivered_at"`
	Event, Action string
	// Status is GitHub's account of the attempt, such as "OK" or "timed out".
	Status string
	// Code is the server's answer. Where none came, it is 0 or one that GitHub made up.
	Code         int   `json:"status_code"`
	Installation int64 `json:"installation_id"`
	Repository   int64 `json:"repository_id"`
}

// Arrived reports whether the server took the event.
func (d Delivery) Arrived() bool { return d.Code/100 == 2 }

// Deliveries lists up to limit attempts made since a time, newest first. A failed one stays listed after a redelivery.
func (a *App) Deliveries(ctx context.Context, since time.Time, limit int) ([]Delivery, error) {
	var all []Delivery
	for query := (url.Values{"per_page": {fmt.Sprint(pageSize)}}); ; {
		var listed []Delivery
		response, err := a.read(ctx, "app/hook/deliveries?"+query.Encode(), &listed)
		if err != nil {
			return nil, fmt.Errorf("list the webhook's deliveries: %w", err)
		}
		for _, delivery := range listed {
			if len(all) == limit || delivery.At.Before(since) {
				return all, nil
			}
			all = append(all, delivery)
		}
		if len(all) == limit || len(listed) == 0 || response.Cursor == "" {
			return all, nil
		}
		query.Set("cursor", response.Cursor)
	}
}

// Redeliver has GitHub send a delivery's event again, under the same GUID.
func (a *App) Redeliver(ctx context.Context, id int64) error {
	_, _, err := a.client(a.appTransport()).Apps.RedeliverHookDelivery(ctx, id)
	if _, accepted := errors.AsType[*gh.AcceptedError](err); err != nil && !accepted {
		return fmt.Errorf("redeliver %d: %w", id, err)
	}
	return nil
}
