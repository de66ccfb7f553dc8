package metrics

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/crawldb"
)

// recentRuns is how far back the last finished crawl is looked for.
const recentRuns = 50

// Catalog adds the totals of a catalog and the result of its last crawl, which are read at each scrape. Call it once.
func (s *Set) Catalog(store *catalogdb.Catalog) {
	s.registry.MustRegister(catalogCollector{
		store:    store,
		servers:  prometheus.NewDesc("toolward_catalog_servers", "Servers in the catalog, by whether their tools are known.", []string{"tools"}, nil),
		tools:    prometheus.NewDesc("toolward_catalog_tools", "Tools in the catalog.", []string{"risk"}, nil),
		finished: prometheus.NewDesc("toolward_crawl_finished_timestamp_seconds", "When the last crawl ended.", nil, nil),
		failures: prometheus.NewDesc("toolward_crawl_failures", "Sources that the last crawl could not read.", nil, nil),
	})
}

type catalogCollector struct {
	store                              *catalogdb.Catalog
	servers, tools, finished, failures *prometheus.Desc
}

func (c catalogCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{c.servers, c.tools, c.finished, c.failures} {
		out <- desc
	}
}

func (c catalogCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	stats, err := c.store.Stats(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(c.servers, err)
		return
	}
	gauge(c.servers, stats.Servers-stats.UnknownServers, "known")
	gauge(c.servers, stats.UnknownServers, "unknown")
	for risk, n := range stats.Risks {
		gauge(c.tools, n, string(risk))
	}
	runs, err := crawldb.New(c.store.DB()).Runs(ctx, recentRuns)
	if err != nil {
		out <- prometheus.NewInvalidMetric(c.finished, err)
	} else if i := slices.IndexFunc(runs, func(r crawldb.Run) bool { return !r.Finished.IsZero() }); i >= 0 {
		gauge(c.finished, int(runs[i].Finished.Unix()))
		gauge(c.failures, runs[i].Failures)
	}
}
