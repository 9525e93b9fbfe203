package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/riverqueue/river/riverdriver"
)

// On SQLite, River looks for new jobs every 50 ms, and a verdict takes three jobs in a row.
// Only this process adds jobs there, so it tells River at once. River's own looking remains for all else.

// announcementsKept is enough for a burst. The job of one that is dropped only starts a little later.
const announcementsKept = 16

// AnnounceJob says that a transaction has added a job to a queue. River can look only when the
// transaction has ended, since SQLite has one connection. PostgreSQL tells River itself.
func (db *DB) AnnounceJob(queue string) {
	notification := riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue": %q}`, queue)}
	select {
	case db.newJobs <- &notification:
	default:
	}
}

type announcingDriver struct {
	riverdriver.Driver[*sql.Tx]
	newJobs <-chan *riverdriver.Notification
}

func (d announcingDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return &announcingListener{Listener: d.Driver.GetListener(params), newJobs: d.newJobs}
}

type announcingListener struct {
	riverdriver.Listener
	newJobs <-chan *riverdriver.Notification
	// These are set while it is connected.
	polled      chan pollResult
	stopPolling context.CancelFunc
}

type pollResult struct {
	notification *riverdriver.Notification
	err          error
}

func (l *announcingListener) Connect(ctx context.Context) error {
	if err := l.Listener.Connect(ctx); err != nil {
		return err
	}
	ctx, l.stopPolling = context.WithCancel(context.WithoutCancel(ctx))
	l.polled = make(chan pollResult)
	go l.poll(ctx, l.polled)
	return nil
}

func (l *announcingListener) poll(ctx context.Context, results chan<- pollResult) {
	for ctx.Err() == nil {
		notification, err := l.Listener.WaitForNotification(ctx)
		select {
		case results <- pollResult{notification, err}:
		case <-ctx.Done():
		}
	}
}

func (l *announcingListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case notification := <-l.newJobs:
		return notification, nil
	case result := <-l.polled:
		return result.notification, result.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *announcingListener) Close(ctx context.Context) error {
	if l.stopPolling != nil {
		l.stopPolling()
	}
	return l.Listener.Close(ctx)
}
