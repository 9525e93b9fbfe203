package store

import (
	"context"
	"fmt"
	"strings"
)

// A Tag is one thing that is true of a pull request. Week is the date of a Monday, or empty for all time.
type Tag struct{ Name, Week string }

// A Total says how many pull requests have a tag, and how many times it counts for them all.
type Total struct{ Pulls, Times int }

// Totals returns a repository's for all time, and for each week from one on.
func (t Listings) Totals(ctx context.Context, repo Repository, fromWeek string) (map[Tag]Total, error) {
	type row struct {
		Tag
		Total
	}
	fields := func(r *row) []any { return []any{&r.Name, &r.Week, &r.Pulls, &r.Times} }
	const totals = `SELECT name, week, pulls, times FROM tag_totals WHERE ` + thisRepository + ` AND pulls > 0`
	rows, err := list(ctx, t.conn, "read the figures", fields,
		totals+` AND week = '' UNION ALL `+totals+` AND week >= $3`, repo.args(fromWeek)...)
	found := make(map[Tag]Total, len(rows))
	for _, r := range rows {
		found[r.Tag] = r.Total
	}
	return found, err
}

// replaceTags keeps the totals equal to the sums of the tags.
func (t Listings) replaceTags(ctx context.Context, key Key, tags map[Tag]int) error {
	if err := t.addToTotals(ctx, key, "-"); err != nil {
		return err
	}
	err := t.exec(ctx, "delete a pull request's tags", `DELETE FROM tags WHERE `+thisPull, key.args()...)
	if err != nil || len(tags) == 0 {
		return err
	}
	args := key.args()
	var rows []string
	for tag, times := range tags {
		rows = append(rows, fmt.Sprintf("($1, $2, $3, $%d, $%d, $%d)", len(args)+1, len(args)+2, len(args)+3))
		args = append(args, tag.Week, tag.Name, times)
	}
	err = t.exec(ctx, "save a pull request's tags",
		`INSERT INTO tags (`+keyColumns+`, week, name, times) VALUES `+strings.Join(rows, ", "), args...)
	if err != nil {
		return err
	}
	return t.addToTotals(ctx, key, "+")
}

func (t Listings) addToTotals(ctx context.Context, key Key, sign string) error {
	return t.exec(ctx, "update the figures",
		`INSERT INTO tag_totals (installation, repository, week, name, pulls, times)
		SELECT installation, repository, week, name, `+sign+`1, `+sign+`times FROM tags WHERE `+thisPull+`
		ON CONFLICT (installation, repository, week, name)
		DO UPDATE SET pulls = tag_totals.pulls + excluded.pulls, times = tag_totals.times + excluded.times`,
		key.args()...)
}
