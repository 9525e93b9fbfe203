package store

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river/riverdriver"
)

// promptDriver starts a job as soon as it is committed. On SQLite, River's own
// listener looks every 50 ms, and a verdict takes three jobs in a row.
type promptDriver struct {
	riverdriver.Driver[*sql.Tx]
	// queued carries the names of queues that have a new job.
	queued chan string
}

func (d promptDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return &promptListener{Listener: d.Driver.GetListener(params), queued: d.queued}
}

type promptListener struct {
	riverdriver.Listener
	queued <-chan string
	// polling is set while River's listener is being waited for.
	polling chan polled
}

type polled struct {
	notification *riverdriver.Notification
	err          error
}

func (l *promptListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	if l.polling == nil {
		l.polling = make(chan polled, 1)
		go func(done chan<- polled) {
			notification, err := l.Listener.WaitForNotification(ctx)
			done <- polled{notification, err}
		}(l.polling)
	}
	select {
	case p := <-l.polling:
		l.polling = nil
		return p.notification, p.err
	case queue := <-l.queued:
		return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + queue + `"}`}, nil
	}
}

// announce tells the queue's workers of a job. SQLite's one connection makes their fetch wait for the transaction.
func (s *Store) announce(queue string) {
	select {
	case s.queued <- queue:
	default: // River's own notification follows
	}
}
