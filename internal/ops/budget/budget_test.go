package budget

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func want(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func request(t *testing.T, p *Pool) context.Context {
	ctx, end := p.Open(t.Context())
	t.Cleanup(end)
	return ctx
}

func TestHeavyRequestsTakeTurnsAndHoldUpNoLightOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(time.Minute)
		first, growing := request(t, p), request(t, p)
		want(t, "the first", Reserve(first, 30<<20), nil)
		want(t, "the second", Reserve(request(t, p), 30<<20), nil)
		want(t, "a light one", Reserve(growing, Light), nil)
		want(t, "one that grows heavy", Reserve(growing, 1), ErrBusy)
		for range lightTurns {
			want(t, "a light one", Reserve(request(t, p), 0), nil)
		}
		want(t, "one light one too many", Reserve(request(t, p), 0), ErrBusy)

		next, waited := request(t, p), make(chan error)
		go func() { waited <- Reserve(next, 30<<20) }()
		synctest.Wait()
		want(t, "sending", Send(first, 30<<20), nil)
		want(t, "the one that waited", <-waited, nil)
		want(t, "too much for one request", Reserve(next, 40<<20), ErrTooLarge)
	})
}

func TestStalledReadersHoldUpOnlyLargeResponses(t *testing.T) {
	p := New(time.Minute)
	stalled, end := p.Open(t.Context())
	want(t, "one of any size", Send(stalled, 2*maxSending), nil)
	want(t, "another", Send(request(t, p), Light+1), ErrBusy)
	want(t, "a small one", Send(request(t, p), Light), nil)
	end()
	want(t, "once the reader has gone", Send(request(t, p), Light+1), nil)
}
