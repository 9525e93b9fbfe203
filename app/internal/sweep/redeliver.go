package sweep

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/handoff-gate/handoff/internal/github"
)

const (
	// GitHub keeps deliveries for three days, and may list one some minutes late.
	deliveriesKept      = 72 * time.Hour
	listingDelay        = 10 * time.Minute
	maxListedDeliveries = 5_000
	// maxRedeliveries keeps one sweep under GitHub's secondary limit on writes.
	maxRedeliveries    = 100
	redeliveryAttempts = 5
)

// redeliver asks GitHub again for the webhooks that did not arrive.
// Some hold what no API shows: the press of a button, a deleted handoff, a merge group.
func (s *Sweeper) redeliver(ctx context.Context) error {
	const task = "redeliver"
	started := time.Now()
	doneUntil, err := s.db.Tasks.Progress(ctx, task)
	if err != nil {
		return err
	}
	period := min(started.Sub(doneUntil)+listingDelay, deliveriesKept)
	listed, err := s.github.Deliveries(ctx, started.Add(-period), maxListedDeliveries)
	if err != nil {
		return err
	}
	skip := map[string]bool{}
	for _, d := range listed {
		skip[d.GUID] = skip[d.GUID] || !isWorthRedelivery(d)
	}
	asked := 0
	for _, d := range slices.Backward(listed) {
		if skip[d.GUID] {
			continue
		}
		skip[d.GUID] = true
		wanted, err := s.db.Inbox.CountRedelivery(ctx, d.GUID, redeliveryAttempts)
		if err != nil {
			return err
		}
		if !wanted {
			continue
		}
		s.log.Info("asking GitHub to deliver again", "delivery", d.GUID, "event", d.Event)
		if err := s.github.Redeliver(ctx, d.ID); err != nil {
			return err
		}
		asked++
		if asked == maxRedeliveries {
			return nil
		}
	}
	return s.db.Tasks.SaveProgress(ctx, task, started)
}

func isWorthRedelivery(d github.Delivery) bool {
	wouldFailAgain := d.Code == http.StatusBadRequest || d.Code == http.StatusRequestEntityTooLarge
	// The sweep itself follows suspensions, and a late webhook could undo a newer one.
	isSuspension := d.Action == "suspend" || d.Action == "unsuspend"
	return !d.Arrived() && !wouldFailAgain && !isSuspension
}
