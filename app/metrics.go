package app

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/handoff-gate/handoff/app/internal/store"
	"github.com/handoff-gate/handoff/checks"
)

// metrics are what this process has counted.
type metrics struct {
	registry *prometheus.Registry
	// webhooks has a counter for each status, so that the intake looks up no label.
	webhooks                 map[int]prometheus.Counter
	verdicts, findings, runs *prometheus.CounterVec
	timeToVerdict, runTime   prometheus.Histogram
	kept                     *prometheus.GaugeVec
}

func newMetrics(s *Server) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), gauges{s})
	add := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string) prometheus.Histogram {
		return add.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.25, 2, 15)})
	}
	m := &metrics{
		registry: registry, webhooks: map[int]prometheus.Counter{},
		verdicts:      counter("handoff_verdicts_total", "Verdicts signed.", "outcome"),
		findings:      counter("handoff_findings_total", "Findings in the verdicts signed.", "code", "level"),
		runs:          counter("handoff_runs_total", "Runs that have ended.", "result"),
		timeToVerdict: seconds("handoff_time_to_verdict_seconds", "From the event that put a gate in progress to its conclusion."),
		runTime:       seconds("handoff_run_seconds", "How long a run took, with its checkout and setup."),
		kept:          add.NewGaugeVec(prometheus.GaugeOpts{Name: "handoff_disk_used_bytes", Help: "What the janitor last measured."}, []string{"kind"}),
	}
	webhooks := counter("handoff_webhooks_total", "Webhooks, by the status of the answer.", "status")
	for _, status := range []int{http.StatusAccepted, http.StatusBadRequest, http.StatusUnauthorized, http.StatusRequestEntityTooLarge, http.StatusServiceUnavailable} {
		m.webhooks[status] = webhooks.WithLabelValues(strconv.Itoa(status))
	}
	for _, outcome := range []checks.Outcome{checks.Pass, checks.NeedsReview, checks.Fail} {
		m.verdicts.WithLabelValues(string(outcome))
	}
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

func (m *metrics) countVerdict(verdict checks.Verdict) {
	m.verdicts.WithLabelValues(string(verdict.Outcome)).Inc()
	for _, finding := range verdict.Findings {
		m.findings.WithLabelValues(finding.Code, string(finding.Level)).Inc()
	}
}

// timeGate follows a pull request's gate as it is about to become next.
func (m *metrics) timeGate(record *store.Pull, next store.Gate) {
	switch held := record.Gate != nil && record.Gate.Conclusion == ""; {
	case next.Conclusion == "" && !held:
		record.HeldAt = record.AskedAt.UnixMilli()
	case next.Conclusion != "" && held:
		m.timeToVerdict.Observe(time.Since(time.UnixMilli(record.HeldAt)).Seconds())
	}
}

func (m *metrics) countRun(started time.Time, results []checks.Result, err error) {
	result := "passed"
	switch {
	case err != nil:
		result = "interrupted"
	case len(results) == 0:
		result = "warmed"
	case slices.ContainsFunc(results, func(r checks.Result) bool { return r.Trouble != "" }):
		result = "trouble"
	case anyFailed(results):
		result = "failed"
	}
	m.runs.WithLabelValues(result).Inc()
	m.runTime.Observe(time.Since(started).Seconds())
}

// gauges are read when asked for. Those that cannot be read are left out.
type gauges struct{ *Server }

func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	backlogs, err := g.store.Backlogs(ctx)
	if err != nil {
		g.log.Warn("the queues were not measured", "error", err)
	}
	for _, b := range backlogs {
		queue := prometheus.Labels{"queue": b.Queue}
		gauge("handoff_queue_depth", "Jobs that wait, in all processes.", float64(b.Waiting), queue)
		gauge("handoff_queue_running", "Jobs under way, in all processes.", float64(b.Running), queue)
		gauge("handoff_queue_oldest_age_seconds", "The age of the oldest job that waits.", b.Oldest.Seconds(), queue)
	}
	for id, quota := range g.github.Quotas() {
		installation := prometheus.Labels{"installation": strconv.FormatInt(id, 10)}
		if quota.Limit > 0 {
			gauge("handoff_api_quota_remaining", "Requests left, as GitHub last said.", float64(quota.Remaining), installation)
		}
		gauge("handoff_api_pause_seconds", "How long a rate limit still lasts.", max(0, time.Until(quota.PausedUntil).Seconds()), installation)
	}
	if size, err := g.store.Size(ctx); err == nil {
		gauge("handoff_database_bytes", "The size of the database.", float64(size), nil)
	}
	if free, known := g.freeBytes(); known {
		gauge("handoff_disk_free_bytes", "Space left on the data folder's disk.", free, nil)
	}
}
