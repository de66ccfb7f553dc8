package main

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/netguard/addr"
	"github.com/toolward/toolward/internal/ops/metrics"
)

// stdioGrace is how long calls in flight get to finish after a signal.
const stdioGrace = 3 * time.Second

// frontFlags say how clients reach a gateway.
type frontFlags struct {
	listen, token string
	service       serviceFlags
}

func (f *frontFlags) declare(flags *pflag.FlagSet, config *gateway.Config) {
	flags.StringVar(&f.listen, "listen", "", "serve HTTP on this `address`, instead of stdio; port 0 picks a free one")
	flags.StringVar(&f.token, "token", "", "bearer `token` that HTTP clients must present; required beyond loopback")
	flags.StringArrayVar(&config.Hosts, "allow-host", nil, "a `name` that clients may give as Host (default: loopback names; any, beyond loopback)")
	flags.StringArrayVar(&config.Origins, "allow-origin", nil, "an `origin` whose web pages may call")
	f.service.declare(flags)
}

func (f *frontFlags) check(config *gateway.Config) error {
	if f.listen == "" {
		return nil
	}
	if _, _, err := net.SplitHostPort(f.listen); err != nil {
		return usageErrorf("--listen must be a host and a port, such as 127.0.0.1:8931")
	}
	if f.token == "" && !addr.IsLoopback(f.listen) {
		return usageErrorf("--listen %s can be reached from other machines, so it needs --token (or TOOLWARD_TOKEN)", f.listen)
	}
	if config.Hosts == nil && !addr.IsLoopback(f.listen) {
		config.Hosts = []string{"*"}
	}
	return nil
}

func (f *frontFlags) requireToken(config *gateway.Config) {
	if f.listen == "" || f.token == "" {
		return
	}
	want, identify := sha256.Sum256([]byte(f.token)), config.Authenticate
	config.Authenticate = func(ctx context.Context, token string) (gateway.Caller, error) {
		if got := sha256.Sum256([]byte(token)); subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			return gateway.Caller{}, gateway.ErrUnauthenticated
		}
		return identify(ctx, token)
	}
}

// observe gives a gateway that listens its metrics and its readiness. Over stdio nobody could ask for them.
func (f *frontFlags) observe(s *standalone) {
	if f.listen == "" {
		return
	}
	set := metrics.New(s.config.Log)
	s.config.Ledger, f.service.Metrics = set.Ledger(s.config.Ledger), set.Handler()
	s.config.Unrecorded = set.Unrecorded
	f.service.Ready = func(ctx context.Context) error { return stateReady(ctx, s.state) }
}

// input returns the client's messages. A goroutine that wakes from the network and then blocks in a read of standard
// input leaves no thread to watch the server's output for 10 ms or more. So if records go over the network, another reads.
func (s *standalone) input() io.Reader {
	if !s.recordsRemotely {
		return s.cmd.InOrStdin()
	}
	r, w := io.Pipe()
	go func() {
		_, err := io.Copy(w, s.cmd.InOrStdin())
		w.CloseWithError(err)
	}()
	return r
}

func pipeGateway(ctx context.Context, g *gateway.Gateway, in io.Reader, out io.Writer) error {
	// Writing to a client that has gone must not end the program before the server has been stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := g.ServeStdio(ctx, in, out)
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), stdioGrace)
	defer stop()
	g.Shutdown(grace)
	return err
}

func listenGateway(ctx context.Context, g *gateway.Gateway, f *frontFlags) error {
	server, err := f.service.listen(ctx, f.listen)
	if err != nil {
		g.Shutdown(ctx)
		return err
	}
	defer server.Close()
	routes := http.NewServeMux()
	routes.Handle("/mcp", g)
	f.service.announce("Enforcing the policy at", server.URL()+"/mcp")
	return server.Serve(ctx, routes, g.Shutdown)
}
