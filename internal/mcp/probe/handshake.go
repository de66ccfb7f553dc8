package probe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/ops/version"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// A session is a connection whose era is known.
type session struct {
	client                                *transport.Client
	modern                                bool
	offered                               string // our capabilities
	capabilities                          []byte
	protocol, name, version, instructions string
}

// open finds the server's era. It begins with initialize, because some older servers
// hang or exit on any other first message, while a modern one turns it down.
// If that is met with silence for the time given, server/discover is sent as well.
func open(ctx context.Context, client *transport.Client, offered string, discoverDelay time.Duration) (*session, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		session *session
		err     error
	}
	var legacyErr, modernErr error
	legacy, modern := make(chan attempt, 1), make(chan attempt, 1)
	try := func(handshake func(context.Context, *transport.Client, string) (*session, error), done chan<- attempt) {
		s, err := handshake(ctx, client, offered)
		done <- attempt{s, err}
	}
	go try(initialize, legacy)
	second := time.AfterFunc(discoverDelay, func() { try(discover, modern) })
	defer second.Stop()
	for legacyErr == nil || modernErr == nil {
		select {
		case a := <-legacy:
			if legacyErr = a.err; a.err == nil || !mayBeModern(a.err) {
				return a.session, a.err
			}
			if second.Stop() {
				go try(discover, modern)
			}
		case a := <-modern:
			if modernErr = a.err; a.err == nil {
				return a.session, nil
			}
		}
	}
	if codeOf(modernErr) == jsonrpc.CodeUnsupportedVersion || transport.StatusOf(modernErr) == http.StatusUnauthorized {
		return nil, modernErr
	}
	return nil, legacyErr
}

// mayBeModern reports whether the server is there, and turned down the request rather than the caller.
func mayBeModern(err error) bool {
	status := transport.StatusOf(err)
	return codeOf(err) != 0 || status != 0 && status != http.StatusUnauthorized && status != http.StatusTooManyRequests
}

func clientInfo() []byte {
	return fmt.Appendf(nil, `{"name":"toolward","version":%s}`, rawjson.Quote(version.String()))
}

func initialize(ctx context.Context, client *transport.Client, offered string) (*session, error) {
	s := &session{client: client, offered: offered}
	params := fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":%s,"clientInfo":%s}`, transport.LatestLegacy, offered, clientInfo())
	result, err := s.call(ctx, "initialize", params)
	if err != nil {
		return nil, err
	}
	s.read(result, rawjson.Get(result, "serverInfo"))
	s.protocol, _ = rawjson.String(rawjson.Get(result, "protocolVersion"))
	// Some servers refuse this and work all the same; one that is broken fails the next call.
	_ = client.Notify(ctx, "notifications/initialized", nil)
	return s, nil
}

func discover(ctx context.Context, client *transport.Client, offered string) (*session, error) {
	s := &session{client: client, offered: offered, modern: true, protocol: transport.Modern}
	result, err := s.call(ctx, "server/discover", []byte("{}"))
	if err != nil {
		return nil, err
	}
	s.read(result, rawjson.Get(result, "_meta", "io.modelcontextprotocol/serverInfo"))
	return s, nil
}

func (s *session) read(result, info []byte) {
	s.capabilities = rawjson.Get(result, "capabilities")
	s.instructions, _ = rawjson.String(rawjson.Get(result, "instructions"))
	s.name, _ = rawjson.String(rawjson.Get(info, "name"))
	s.version, _ = rawjson.String(rawjson.Get(info, "version"))
}

func (s *session) declares(capability string) bool {
	return !rawjson.IsNull(rawjson.Get(s.capabilities, capability))
}

func (s *session) call(ctx context.Context, method string, params []byte) ([]byte, error) {
	if s.modern {
		params = rawjson.Set(params, "_meta", fmt.Appendf(nil, `{%q:%q,%q:%s,%q:%s}`,
			transport.MetaVersion, transport.Modern, transport.MetaCapabilities, s.offered, transport.MetaClientInfo, clientInfo()))
	}
	result, err := s.client.Call(ctx, method, params)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		refusal.Message = plain.Clip(plain.Line(refusal.Message), 300)
	} else if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", method, err)
	}
	return result, nil
}

// codeOf returns the JSON-RPC error code in err, or 0.
func codeOf(err error) int {
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return e.Code
	}
	return 0
}
