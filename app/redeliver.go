package app

import (
	"context"
	"net/http"
	"slices"
	"time"
)

const (
	// GitHub keeps deliveries for three days, and may list one some minutes late.
	deliveriesKept, deliveryLag = 72 * time.Hour, 10 * time.Minute
	maxListedDeliveries         = 5_000
	// maxRedeliveries in one sweep stays under the secondary limit on writes.
	maxRedeliveries    = 100
	redeliveryAttempts = 5
)

// redeliver asks again for the webhooks that did not arrive. Some hold what no API shows: a button's press, a deleted handoff, a merge group.
func (s *Server) redeliver(ctx context.Context) error {
	const chore = "redeliver"
	started := time.Now()
	done, err := s.store.Progress(ctx, chore)
	if err != nil {
		return err
	}
	listed, err := s.github.Deliveries(ctx, started.Add(-min(started.Sub(done)+deliveryLag, deliveriesKept)), maxListedDeliveries)
	if err != nil {
		return err
	}
	settled := map[string]bool{}
	for _, d := range listed {
		// The sweep itself follows suspensions; a late one would undo its end.
		hopeless := d.Code == http.StatusBadRequest || d.Code == http.StatusRequestEntityTooLarge || d.Action == "suspend" || d.Action == "unsuspend"
		settled[d.GUID] = settled[d.GUID] || d.Arrived() || hopeless
	}
	asked := 0
	for _, d := range slices.Backward(listed) {
		if settled[d.GUID] {
			continue
		}
		settled[d.GUID] = true
		if wanted, err := s.store.WantsRedelivery(ctx, d.GUID, redeliveryAttempts); err != nil {
			return err
		} else if !wanted {
			continue
		}
		s.log.Info("asking GitHub to deliver again", "delivery", d.GUID, "event", d.Event)
		if err := s.github.Redeliver(ctx, d.ID); err != nil {
			return err
		}
		if asked++; asked == maxRedeliveries {
			return nil
		}
	}
	return s.store.SaveProgress(ctx, chore, started)
}
