package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

func handshake(send sender) error {
	m, err := send("0", []byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"`+protocol+`","capabilities":{},"clientInfo":{"name":"mcpload","version":"1"}}}`))
	if err != nil {
		return err
	}
	if m.Result == nil {
		return fmt.Errorf("refused: %s", m.Error)
	}
	_, err = send("", []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	return err
}

// echo makes one call, whose reply must repeat its arguments.
func echo(send sender, id int64, c call) error {
	m, err := send(fmt.Sprint(id), fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"%s","arguments":%s}}`, id, c.tool, c.arguments))
	switch {
	case err != nil:
		return err
	case m.Result == nil:
		return fmt.Errorf("JSON-RPC error: %s", m.Error)
	case m.Result.IsError:
		return errDenied
	case len(m.Result.Content) == 0 || m.Result.Content[0].Text != c.arguments:
		return fmt.Errorf("reply to id %d is not the echo", id)
	}
	return nil
}

type report struct {
	P50       float64 `json:"p50_us"`
	P99       float64 `json:"p99_us"`
	CallsPerS float64 `json:"calls_per_s"`
	OK        int     `json:"ok"`
	Denied    int     `json:"denied"`
	Errors    int     `json:"errors"`
	Handshake float64 `json:"handshake_us"` // over stdio, includes process start
}

// measure makes n calls from c workers, using the ids that follow base.
// It returns the first error that was not a denial.
func measure(send sender, calls []call, base, n, c int) (r report, first error) {
	took, errs := make([]time.Duration, n), make([]error, n)
	var next atomic.Int64
	var wg sync.WaitGroup
	start := time.Now()
	for range c {
		wg.Go(func() {
			for i := next.Add(1); i <= int64(n); i = next.Add(1) {
				t := time.Now()
				errs[i-1] = echo(send, int64(base)+i, calls[(base+int(i))%len(calls)])
				took[i-1] = time.Since(t)
			}
		})
	}
	wg.Wait()
	elapsed := time.Since(start)
	var good []time.Duration
	for i, err := range errs {
		if err == nil {
			good = append(good, took[i])
		} else if errors.Is(err, errDenied) {
			r.Denied++
		} else {
			r.Errors++
			first = cmp.Or(first, err)
		}
	}
	if r.OK = len(good); r.OK > 0 {
		slices.Sort(good)
		r.P50, r.P99 = micros(good[(r.OK-1)/2]), micros(good[(r.OK*99-1)/100])
		r.CallsPerS = math.Round(float64(r.OK) / elapsed.Seconds())
	}
	return r, first
}

func micros(d time.Duration) float64 { return math.Round(float64(d)/100) / 10 }

func load(mode string, args []string) error {
	fs := flag.NewFlagSet(mode, flag.ExitOnError)
	n := fs.Int("n", 10000, "measured calls")
	c := fs.Int("c", 1, "calls in flight")
	warmup := fs.Int("warmup", 200, "unmeasured calls made first")
	seed := fs.Uint64("seed", 1, "decides the tools and arguments")
	timeout := fs.Duration("timeout", time.Minute, "limit for the whole run")
	prefixes := fs.String("prefixes", "", "comma-separated prefixes of tool names, which the calls take in turn")
	url, header := "", http.Header{}
	if mode == "http" {
		fs.StringVar(&url, "url", "", "MCP endpoint")
		fs.Func("header", "request header 'K: V' (repeatable)", func(s string) error {
			k, v, ok := strings.Cut(s, ":")
			if !ok {
				return errors.New("want 'K: V'")
			}
			header.Add(strings.TrimSpace(k), strings.TrimSpace(v))
			return nil
		})
	}
	_ = fs.Parse(args) // exits on error
	if *n < 1 || *c < 1 || *warmup < 0 {
		return errors.New("-n and -c must be positive and -warmup not negative")
	}
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()

	calls, start := traffic(*seed), time.Now()
	for i, each := 0, strings.Split(*prefixes, ","); i < len(calls); i++ {
		calls[i].tool = each[i%len(each)] + calls[i].tool
	}
	var send sender
	if mode == "http" {
		send = dialHTTP(ctx, url, header, *c)
	} else {
		s, stop, err := dialStdio(ctx, fs.Args())
		if err != nil {
			return err
		}
		defer stop()
		send = s
	}
	if err := handshake(send); err != nil {
		return fmt.Errorf("handshake: %w", err)
	}
	ready := time.Since(start)
	if _, err := measure(send, calls, 0, *warmup, *c); err != nil {
		return fmt.Errorf("warm-up: %w", err)
	}
	r, err := measure(send, calls, *warmup, *n, *c)
	r.Handshake = micros(ready)
	return errors.Join(err, json.NewEncoder(os.Stdout).Encode(r))
}
