package service

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// pipes is a listener whose connections are in memory, so that time can be simulated.
type pipes struct {
	net.Listener
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
}

func (p pipes) Close() error { p.close(); return nil }

func (p pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed.Done():
		return nil, net.ErrClosed
	}
}

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	p.conns <- server
	return client, nil
}

func serveOnPipes(t *testing.T, handler http.HandlerFunc) pipes {
	p, done := pipes{conns: make(chan net.Conn)}, make(chan error)
	p.closed, p.close = context.WithCancel(context.Background())
	go func() {
		done <- (&Server{options: Options{Log: quiet}, listener: p}).Serve(t.Context(), handler, func(context.Context) {})
	}()
	t.Cleanup(func() { check(t, <-done) })
	return p
}

// trickle calls move with a buffer of that size once a second, until it fails.
func trickle(size int, move func([]byte) (int, error)) {
	for buffer := make([]byte, size); ; time.Sleep(time.Second) {
		if _, err := move(buffer); err != nil {
			return
		}
	}
}

func TestClientsMustKeepUp(t *testing.T) {
	const size = 8 << 20
	for name, c := range map[string]struct {
		method string
		rate   int // bytes a second
		cut    bool
	}{
		"stalled sender": {"POST", 0, true}, "trickling sender": {"POST", 100, true}, "slow sender": {"POST", 64 << 10, false},
		"stalled reader": {"GET", 0, true}, "trickling reader": {"GET", 4 << 10, true}, "slow reader": {"GET", 64 << 10, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ended := make(chan error)
				conn, _ := serveOnPipes(t, func(w http.ResponseWriter, r *http.Request) {
					_, err := io.Copy(io.Discard, r.Body)
					if r.Method == http.MethodGet {
						_, err = w.Write(make([]byte, size))
					}
					ended <- err
				}).dial(t.Context(), "", "")
				move, length := conn.Read, 0
				if c.method == http.MethodPost {
					move, length = conn.Write, size
				}
				fmt.Fprintf(conn, "%s / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n", c.method, length)
				if c.rate > 0 {
					go trickle(c.rate, move)
				}
				if err := <-ended; (err != nil) != c.cut {
					t.Errorf("the handler ended with %v", err)
				}
				conn.Close()
				time.Sleep(time.Minute)
			})
		})
	}
}

func TestWaitsAndQuietStreamsAreNotCut(t *testing.T) {
	for _, version := range []int{1, 2} {
		synctest.Test(t, func(t *testing.T) {
			listener, protocols := pipes{conns: make(chan net.Conn)}, new(http.Protocols)
			listener.closed, listener.close = context.WithCancel(t.Context())
			protocols.SetHTTP1(version == 1)
			protocols.SetUnencryptedHTTP2(version == 2)
			server := &http.Server{Protocols: protocols, Handler: paced(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				time.Sleep(time.Hour)
				body, _ := io.ReadAll(r.Body)
				for range 3 {
					time.Sleep(time.Hour)
					fmt.Fprint(w, string(body), r.ProtoMajor, r.Context().Err())
					_ = http.NewResponseController(w).Flush()
				}
			}), DefaultStallTimeout)}
			go server.Serve(listener) //nolint:errcheck // ends with Close
			defer server.Close()
			client := &http.Client{Transport: &http.Transport{DialContext: listener.dial, Protocols: protocols}}
			response, err := client.Post("http://a", "text/plain", strings.NewReader("call"))
			check(t, err)
			defer response.Body.Close()
			if got, err := io.ReadAll(response.Body); err != nil || string(got) != strings.Repeat(fmt.Sprint("call", version, nil), 3) {
				t.Errorf("HTTP/%d: got %q, %v", version, got, err)
			}
		})
	}
}
