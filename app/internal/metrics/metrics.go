// Package metrics counts what this process does, for Prometheus.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/handoff-gate/handoff/checks"
)

// Metrics serves /metrics.
type Metrics struct {
	http.Handler
	// TimeToVerdict is in seconds. DiskUsed has the label "kind".
	TimeToVerdict prometheus.Histogram
	DiskUsed      *prometheus.GaugeVec

	webhooks, verdicts, findings, runs *prometheus.CounterVec
	runTime                            prometheus.Histogram
}

// New returns metrics that also report the gauges.
func New(gauges Gauges) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), gauges)
	add := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string) prometheus.Histogram {
		buckets := prometheus.ExponentialBuckets(0.25, 2, 15)
		return add.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	diskUsed := prometheus.GaugeOpts{Name: "handoff_disk_used_bytes", Help: "Disk space in use, as last measured."}
	m := &Metrics{
		Handler:       promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}),
		TimeToVerdict: seconds("handoff_time_to_verdict_seconds", "From an event to the conclusion of its gate."),
		DiskUsed:      add.NewGaugeVec(diskUsed, []string{"kind"}),

		webhooks: counter("handoff_webhooks_total", "Webhooks, by the status of the answer.", "status"),
		verdicts: counter("handoff_verdicts_total", "Verdicts signed.", "outcome"),
		findings: counter("handoff_findings_total", "Findings in the verdicts signed.", "code", "level"),
		runs:     counter("handoff_runs_total", "Runs that have ended.", "result"),
		runTime:  seconds("handoff_run_seconds", "How long a run took, with its checkout and setup."),
	}
	// These are shown from the start, at zero, so that an alert can use their rate.
	for _, status := range []string{"202", "400", "401", "413", "503"} {
		m.webhooks.WithLabelValues(status)
	}
	for _, outcome := range []checks.Outcome{checks.Pass, checks.NeedsReview, checks.Fail} {
		m.verdicts.WithLabelValues(string(outcome))
	}
	return m
}

// CountWebhook counts a webhook by the HTTP status of its answer.
func (m *Metrics) CountWebhook(status int) { m.webhooks.WithLabelValues(strconv.Itoa(status)).Inc() }

// CountVerdict counts a signed verdict and its findings.
func (m *Metrics) CountVerdict(verdict checks.Verdict) {
	m.verdicts.WithLabelValues(string(verdict.Outcome)).Inc()
	for _, finding := range verdict.Findings {
		m.findings.WithLabelValues(finding.Code, string(finding.Level)).Inc()
	}
}

// CountRun counts a run that has ended.
func (m *Metrics) CountRun(result string, took time.Duration) {
	m.runs.WithLabelValues(result).Inc()
	m.runTime.Observe(took.Seconds())
}
