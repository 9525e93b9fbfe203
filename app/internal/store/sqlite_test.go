package store

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

func openEmpty(t *testing.T) *DB {
	db, err := OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))
	require(t, err)
	t.Cleanup(func() { require(t, db.Close()) })
	return db
}

func require(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeptStatementsServeOneQueryAtATime(t *testing.T) {
	db := openEmpty(t)
	ctx := t.Context()
	require(t, db.Transact(ctx, func(tx *Tx) error {
		for i := range 2 * statementsKept {
			query := fmt.Sprintf(`SELECT $1 + %d UNION ALL SELECT $1`, i/2*(i%2)) // every other one is new
			var outer, inner []int
			rows, err := tx.SQL.QueryContext(ctx, query, 1)
			require(t, err)
			for rows.Next() {
				outer = append(outer, 0)
				require(t, rows.Scan(&outer[len(outer)-1]))
				inner, err = list(ctx, tx.conn, "ask again", column[int], query, 2)
				require(t, err)
			}
			require(t, rows.Err())
			if len(outer) != 2 || outer[1] != 1 || inner[1] != 2 {
				t.Fatalf("%s gave %v and %v", query, outer, inner)
			}
		}
		_, err := list(ctx, tx.conn, "ask once more", column[int], `SELECT 1`)
		return err
	}))
}

type emptyJob struct{}

func (emptyJob) Kind() string { return "empty" }

// River does not export the form of its notifications.
func TestAnnouncementIsWhatRiverWouldSend(t *testing.T) {
	db := openEmpty(t)
	ctx := t.Context()
	listener := db.QueueDriver.GetListener(&riverdriver.GetListenenerParams{})
	require(t, listener.Connect(ctx))
	defer listener.Close(context.Background())
	db.AnnounceJob("run")
	ours, err := listener.WaitForNotification(ctx)
	require(t, err)

	require(t, listener.Listen(ctx, ours.Topic))
	client, err := river.NewClient[*sql.Tx](db.QueueDriver, &river.Config{})
	require(t, err)
	_, err = client.Insert(ctx, emptyJob{}, &river.InsertOpts{Queue: "run"})
	require(t, err)
	rivers, err := listener.WaitForNotification(ctx)
	require(t, err)
	if *rivers != *ours {
		t.Errorf("River sends %+v, and we send %+v", rivers, ours)
	}
}
