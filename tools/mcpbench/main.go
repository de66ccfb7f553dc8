// Command mcpbench measures the gateway, with limits, validation and audit all on, against a bare
// relay and a bare proxy. The contenders take turns, and each figure is the median of its rounds.
// It reports and does not judge: the exit status is 1 only if a run fails.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
)

// A bench knows where the programs are, and has a folder for the gateways' files.
type bench struct {
	ctx                    context.Context // ends every process on an interrupt
	toolward, mcpload, dir string
	policy                 []byte
	rounds, calls          int
	hosted                 bool
	servers                []*exec.Cmd
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := bench{ctx: ctx}
	bin := flag.String("bin", "bin", "folder that holds toolward and mcpload")
	flag.IntVar(&b.rounds, "rounds", 5, "runs of each contender")
	flag.IntVar(&b.calls, "calls", 30000, "calls in each run")
	flag.BoolVar(&b.hosted, "hosted", true, "compare the hosted gateway too")
	soak := flag.Int("soak", 1_000_000, "calls over which to watch memory; 0 skips that")
	only := flag.String("only", "", "run only the comparisons whose name holds this")
	flag.Parse()
	b.toolward, b.mcpload = filepath.Join(*bin, "toolward"), filepath.Join(*bin, "mcpload")
	if err := b.run(*only, *soak); err != nil {
		fmt.Fprintln(os.Stderr, "mcpbench:", err)
		os.Exit(1)
	}
}

// A comparison is one figure for two contenders, each given as the arguments of mcpload.
type comparison struct {
	name, target      string
	figure            func(report) float64
	baseline, gateway []string
}

type report struct {
	P50       float64 `json:"p50_us"`
	CallsPerS float64 `json:"calls_per_s"`
	Denied    int     `json:"denied"`
}

func throughput(r report) float64 { return r.CallsPerS }
func latency(r report) float64    { return r.P50 }

func (b *bench) run(only string, soak int) (err error) {
	if b.dir, err = os.MkdirTemp("", "mcpbench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	defer b.stopServers()
	if b.policy, err = exec.CommandContext(b.ctx, b.mcpload, "policy").Output(); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(b.dir, "policy.json"), b.policy, 0o600); err != nil {
		return err
	}
	guard, err := exec.CommandContext(b.ctx, b.mcpload, "guard-policy").Output()
	if err == nil {
		err = os.WriteFile(filepath.Join(b.dir, "guard.json"), guard, 0o600)
	}
	if err != nil {
		return err
	}
	comparisons, err := b.comparisons()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush() // what was measured before a failure
	fmt.Fprintln(table, "\tbaseline\tgateway\tratio\tof each round\ttarget")
	for _, c := range comparisons {
		if !strings.Contains(c.name, only) {
			continue
		}
		row, err := b.compare(c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		fmt.Fprintln(table, row)
	}
	if err := table.Flush(); err != nil || soak == 0 {
		return err
	}
	return b.watchMemory(soak)
}

func (b *bench) gateway(name string, args ...string) []string {
	return append([]string{b.toolward, "gateway", "--db", filepath.Join(b.dir, name+".db"), "--policy", filepath.Join(b.dir, "policy.json")}, args...)
}

// guarded is a stdio gateway that reads effects and follows data.
func (b *bench) guarded(name string) []string {
	return []string{b.toolward, "gateway", "--db", filepath.Join(b.dir, name+".db"), "--policy", filepath.Join(b.dir, "guard.json"), "--"}
}

func (b *bench) comparisons() ([]comparison, error) {
	stdio := func(inFlight, calls int, through ...string) []string {
		return slices.Concat([]string{"stdio", "-c", strconv.Itoa(inFlight), "-n", strconv.Itoa(calls), "--"}, through, []string{b.mcpload, "echo-stdio"})
	}
	paged := func(inFlight, calls, size int, through ...string) []string {
		return slices.Insert(append(stdio(inFlight, calls, through...), "-page", strconv.Itoa(size)), 1, "-warmup", strconv.Itoa(min(200, calls/10)))
	}
	http := func(url string, more ...string) []string {
		return append([]string{"http", "-c", "32", "-n", strconv.Itoa(b.calls / 2), "-url", url}, more...)
	}
	echo, err := b.serve("echo", b.mcpload, "echo-http", "-addr", anyAddress)
	if err != nil {
		return nil, err
	}
	proxy, err := b.serve("proxy", b.mcpload, "proxy", anyAddress, echo)
	if err != nil {
		return nil, err
	}
	standalone, err := b.serve("standalone", b.gateway("http", "--listen", anyAddress, "--upstream", echo)...)
	if err != nil {
		return nil, err
	}
	all := []comparison{
		{"stdio, 32 in flight, calls/s", "at least 0.45", throughput, stdio(32, b.calls, b.mcpload, "relay"), stdio(32, b.calls, b.gateway("stdio", "--")...)},
		{"stdio, 1 in flight, p50 µs", "at most 2.2", latency, stdio(1, b.calls/4, b.mcpload, "relay"), stdio(1, b.calls/4, b.gateway("stdio", "--")...)},
		{"guard, 4 KB results, calls/s", "at least 0.35", throughput, paged(32, b.calls, 4<<10, b.mcpload, "relay"), paged(32, b.calls, 4<<10, b.guarded("guard")...)},
		{"guard, a 1 MB result, p50 µs", "at most 20000 more", latency, paged(1, 100, 1<<20, b.mcpload, "relay"), paged(1, 100, 1<<20, b.guarded("large")...)},
		{"HTTP, 32 connections, calls/s", "at least 0.7", throughput, http(proxy), http(standalone + "/mcp")},
	}
	if !b.hosted {
		return all, nil
	}
	s, err := b.host(echo)
	if err != nil {
		return nil, err
	}
	hosted := func(path, token string, more ...string) []string {
		return append(http(s.url+path, "-header", "Authorization: Bearer "+token), more...)
	}
	one, err := s.signIn(s.serverPath)
	if err != nil {
		return nil, err
	}
	every, err := s.signIn("/mcp")
	// Access tokens are short-lived, so their comparison comes first.
	return slices.Concat([]comparison{{fmt.Sprintf("/mcp with %d servers against /mcp/{server-id}, calls/s", hostedServers), "at least 0.85", throughput,
		hosted(s.serverPath, one), hosted("/mcp", every, "-prefixes", strings.Join(s.prefixes, ","))}},
		all, []comparison{{"hosted against standalone, calls/s", "at least 0.85", throughput, http(standalone + "/mcp"), hosted(s.serverPath, s.grant)}}), err
}

func (b *bench) compare(c comparison) (row string, err error) {
	var figures [2][]float64
	var ratios []float64
	for round := range b.rounds {
		for i, args := range [][]string{c.baseline, c.gateway} {
			r, err := b.load(args...)
			if err != nil {
				return "", fmt.Errorf("%s: %w", []string{"baseline", "gateway"}[i], err)
			}
			figures[i] = append(figures[i], c.figure(r))
		}
		ratios = append(ratios, figures[1][round]/figures[0][round])
	}
	baseline, gateway := median(figures[0]), median(figures[1])
	return fmt.Sprintf("%s\t%.0f\t%.0f\t%.2f\t%.2f to %.2f\t%s", c.name, baseline, gateway, gateway/baseline, slices.Min(ratios), slices.Max(ratios), c.target), nil
}

func median(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }

// load runs mcpload, which fails if any reply is not the echo of its own call.
func (b *bench) load(args ...string) (r report, err error) {
	cmd := exec.CommandContext(b.ctx, b.mcpload, args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &r)
	}
	if err == nil && r.Denied > 0 {
		err = fmt.Errorf("%d calls were denied", r.Denied)
	}
	return r, err
}
