//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/e2e/internal/e2etest"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/testenv/corpus"
	"github.com/toolward/toolward/internal/testenv/crawltest"
	"github.com/toolward/toolward/policy"
)

// BenchmarkStoresGateways measures whole calls: tools/mcpload over stdio, through real gateways that share their limits.
func BenchmarkStoresGateways(b *testing.B) {
	mcpload := filepath.Join(b.TempDir(), "mcpload")
	must(exec.Command("go", "build", "-C", corpus.Root(b), "-o", mcpload, "./tools/mcpload").Output())
	policy := filepath.Join(b.TempDir(), "policy.json")
	must(0, os.WriteFile(policy, must(exec.Command(mcpload, "policy").Output()), 0o600))
	for _, kind := range storeKinds[:3] {
		b.Run(kind, func(b *testing.B) {
			s := installOn(b, kind)
			load := func(calls, inFlight int) (r struct {
				P50 float64 `json:"p50_us"`
				P99 float64 `json:"p99_us"`
				OK  int     `json:"ok"`
			},
			) {
				front := s.Command("gateway", "--policy", policy, "--", mcpload, "echo-stdio")
				cmd := exec.Command(mcpload, append([]string{"stdio", "-n", fmt.Sprint(calls), "-c", fmt.Sprint(inFlight), "-warmup", "0", "--"}, front.Args...)...)
				cmd.Env = front.Env
				if must(0, json.Unmarshal(must(cmd.Output()), &r)); r.OK != calls {
					b.Errorf("%d of %d calls ran", r.OK, calls)
				}
				return r
			}
			alone := load(2000, 1)
			const calls = 20_000
			var both sync.WaitGroup
			start := time.Now()
			for range 2 {
				both.Go(func() { load(calls, 32) })
			}
			both.Wait()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(2*calls/time.Since(start).Seconds(), "calls/s")
			b.ReportMetric(alone.P50, "alone-p50-µs")
			b.ReportMetric(alone.P99, "alone-p99-µs")
		})
	}
}

// BenchmarkStoresLedger measures a store without gateways: each call is counted, recorded and given its outcome.
func BenchmarkStoresLedger(b *testing.B) {
	for _, kind := range storeKinds[:3] {
		for _, replicas := range []int{2, 8} {
			b.Run(fmt.Sprint(kind, "/", replicas, "-replicas"), func(b *testing.B) {
				s, began := installOn(b, kind), make(chan struct{})
				var calls atomic.Int64
				var callers sync.WaitGroup
				const total = 50_000
				for range replicas {
					store := must(statedb.Open(b.Context(), s.DB))
					defer store.Close()
					if s.redis != nil {
						must(0, store.UseRedis(b.Context(), s.redis.URL, slog.Default()))
					}
					for range 256 / replicas {
						callers.Go(func() {
							<-began
							for calls.Add(1) <= total {
								recordOneCall(b, store)
							}
						})
					}
				}
				start := time.Now()
				close(began)
				callers.Wait()
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(total/time.Since(start).Seconds(), "calls/s")
			})
		}
	}
}

func recordOneCall(b *testing.B, ledger audit.Ledger) {
	const digest = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	e := &audit.Entry{
		Record: audit.Record{
			Server: "notes", Grant: "agent", Session: "0a1b2c3d", Method: "tools/call", Tool: "echo", Decision: audit.Allowed,
			Policy: digest, ToolDigest: digest, ArgumentNames: []string{"message"}, ArgumentsDigest: digest,
		},
		Charges: []policy.Charge{{Counter: "echo", Window: time.Hour, Scope: policy.ScopeGrant, Amount: decimal.New(1, 0), Max: decimal.New(1e8, 0)}},
	}
	if err := ledger.Admit(b.Context(), []*audit.Entry{e}); err != nil || !e.Passes() {
		b.Errorf("%s: %v", e.Message, err)
	}
	e.Outcome = audit.Succeeded
	ledger.Settle(e)
}

// BenchmarkStoresCrawl is BenchmarkCrawl with two processes that share the work on PostgreSQL.
func BenchmarkStoresCrawl(b *testing.B) {
	const servers = 2000
	web := httptest.NewServer(ecosystem(servers))
	defer web.Close()
	in, _ := installOnPostgres(b)
	urls := crawltest.URLs(web.URL)
	start := func() *e2etest.Process {
		return e2etest.Start(b, in.Command("crawl", "--json", "registry="+urls.Registry, "--npm-registry", urls.NPM, "--osv-url", urls.OSV))
	}
	e2etest.Binary(b)
	began := time.Now()
	for _, p := range []*e2etest.Process{start(), start()} {
		p.Await(fmt.Sprintf(`"tools": ?%d\b`, servers*toolsPerServer))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(servers/time.Since(began).Seconds(), "servers/s")
}
