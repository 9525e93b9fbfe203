package metrics

import (
	"context"
	"log/slog"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/handoff-gate/handoff/app/internal/queue"
	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/internal/github"
)

const readTimeout = 3 * time.Second

// Gauges are read when Prometheus asks for them. Those that cannot be read are left out.
type Gauges struct {
	DB        *store.DB
	GitHub    *github.App
	FreeBytes func() (bytes float64, known bool)
	Log       *slog.Logger
}

// Describe describes nothing, because the set of gauges varies.
func (Gauges) Describe(chan<- *prometheus.Desc) {}

// Collect reads the gauges.
func (g Gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
	}
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	for _, name := range []string{queue.ReconcileQueue, queue.HeavyQueue, queue.RunQueue} {
		backlog, err := g.DB.Backlog(ctx, name)
		if err != nil {
			g.Log.Warn("could not measure a queue", "error", err)
			continue
		}
		labels := prometheus.Labels{"queue": name}
		gauge("handoff_queue_depth", "Waiting jobs, in all processes.", float64(backlog.Waiting), labels)
		gauge("handoff_queue_running", "Running jobs, in all processes.", float64(backlog.Running), labels)
		gauge("handoff_queue_oldest_age_seconds", "The age of the oldest waiting job.", backlog.OldestSeconds, labels)
	}
	for installation, quota := range g.GitHub.Quotas() {
		labels := prometheus.Labels{"installation": strconv.FormatInt(installation, 10)}
		if quota.Limit > 0 {
			gauge("handoff_api_quota_remaining", "Requests left, as GitHub last said.", float64(quota.Remaining), labels)
		}
		pause := max(0, time.Until(quota.PausedUntil))
		gauge("handoff_api_pause_seconds", "How long a rate limit still lasts.", pause.Seconds(), labels)
	}
	if size, err := g.DB.Size(ctx); err == nil {
		gauge("handoff_database_bytes", "The size of the database.", float64(size), nil)
	}
	if free, known := g.FreeBytes(); known {
		gauge("handoff_disk_free_bytes", "Space left on the data folder's disk.", free, nil)
	}
}
