// Package probe asks a running server for its tools and its texts: a local command, a remote
// address, or a package that it installs and runs in the sandbox. It calls no tool.
package probe

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/plain"
)

// DefaultTimeout is how long a server has to start and to give its whole list.
const DefaultTimeout = time.Minute

// Options adjust a probe. The zero value is ready for use.
type Options struct {
	Timeout time.Duration // DefaultTimeout if zero
	Log     *slog.Logger  // takes notes of output that was skipped

	// For [Command].
	Env []string // NAME=value, on top of our own environment
	Dir string

	// For [Remote]. Client also downloads for [Package]. If nil, only public addresses can be reached.
	Client   *http.Client
	Header   http.Header
	Protocol transport.Protocol
}

// A Result is what a probe learned. It may hold something even when there is an error.
type Result struct {
	// Snapshot is nil if no list was obtained. One that broke off is incomplete, and comes with an error.
	Snapshot *catalog.Snapshot

	// These are the server's own words, and prove nothing about who it is.
	Name, Version, Instructions string

	Protocol           string // the revision that was spoken
	Auth               catalog.Auth
	Prompts, Resources Offer
}

// Support says what came of asking for prompts or resources.
type Support string

// The outcomes. The zero value means that the server was not asked.
const (
	Supported   Support = "supported"
	Unsupported Support = "unsupported"
	Failed      Support = "failed"
)

// An Offer says whether a server has prompts, or resources, and how many.
type Offer struct {
	Support Support `json:"support"`
	Count   int     `json:"count"`
}

// ask connects, lists, and disconnects. A child process is gone when it returns.
func ask(ctx context.Context, server transport.Dialer, method catalog.Method, o Options) (Result, error) {
	result := Result{Auth: catalog.Auth{Posture: catalog.AuthUnknown}}
	timeout := cmp.Or(o.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the server did not answer within %s", timeout))
	defer cancel()
	client, err := transport.Connect(server, o.Log)
	if err != nil {
		return result, err
	}
	defer client.Close()
	s, err := open(ctx, client, withApps, timeout/2)
	if err != nil {
		return result, err
	}
	result.Name, result.Version = plain.Clip(s.name, 200), plain.Clip(s.version, 100)
	result.Instructions, result.Protocol = s.instructions, plain.Clip(s.protocol, 100)
	result.Snapshot, err = s.tools(ctx)
	if result.Snapshot != nil {
		result.Snapshot.Method, result.Snapshot.Time = method, time.Now().UTC()
		s.addTexts(ctx, &result, o)
	}
	if err == nil && s.servesApps(result.Snapshot.Tools) {
		client.Close() // a server may not bear two copies of itself
		addFallbacks(ctx, server, result.Snapshot, o)
	}
	return result, err
}
