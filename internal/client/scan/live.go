package scan

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/index/codecheck"
	"github.com/toolward/toolward/internal/mcp/probe"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/netguard"
)

// Live asks servers themselves for their tools and texts, starting local ones as their client would. It calls no tool.
type Live struct {
	Machine clientconfig.Machine
	Timeout time.Duration
	// SignedIn returns a client that holds the user's saved sign-in to an address, or nil if there is none.
	SignedIn func(ctx context.Context, address string) (*http.Client, error)
}

// Askable reports whether [Live.Ask] would start or contact the server.
// One that its user confined to a sandbox is never started outside it.
func (s *Server) Askable() bool {
	return !s.Disabled && s.Inner.Fault == "" && (s.Claimed == nil || !s.Claimed.Sandboxed)
}

// Ask replaces what is known of each askable server with its own answer. One that gives none has failed.
func (l Live) Ask(ctx context.Context, servers []*Server) {
	each(servers, func(s *Server) {
		if s.Askable() {
			l.ask(ctx, s)
		} else if !s.Disabled && s.Inner.Fault == "" {
			s.Notes = append(s.Notes, "It was not started, as it is meant to run only in its sandbox.")
		}
	})
}

func (l Live) ask(ctx context.Context, s *Server) {
	x := s.Expander(l.Machine)
	e, err := x.Entry(s.Inner)
	if err != nil {
		s.notScanned(Failed, err.Error())
		return
	}
	result, err := l.probe(ctx, e, x)
	redactor := e.Redactor(x.Values...)
	s.Prompts, s.Resources, s.Auth = result.Prompts, result.Resources, cmp.Or(result.Auth.Posture, s.Auth)
	if result.Snapshot == nil || err != nil && len(result.Snapshot.Tools) == 0 {
		s.notScanned(Failed, explainFailure(err, s, redactor))
		return
	}
	// A running server does not show its code, so what the catalog read of it still counts.
	code, version := codecheck.CodeOf(s.Entries)
	seen := *result.Snapshot
	seen.Code = code
	seen.Version = redactor.Replace(result.Version)
	if !s.Target.Bridged() && s.Target.Pinned() {
		seen.Version = s.Target.Package.Version
	}
	for i, note := range seen.Notes {
		seen.Notes[i] = redactor.Replace(note)
	}
	s.redactor = redactor
	s.judge(seen, version)
}

func (l Live) probe(ctx context.Context, e clientconfig.Entry, x *clientconfig.Expander) (probe.Result, error) {
	o := probe.Options{Timeout: l.Timeout, Header: http.Header{}}
	if e.URL == "" {
		for _, v := range e.Env {
			o.Env = append(o.Env, v.Name+"="+v.Value)
		}
		o.Dir = x.Absolute(e.Dir)
		return probe.Command(ctx, e.Argv, o)
	}
	guard, err := netguard.New(e.URL)
	if err != nil || !strings.HasPrefix(e.URL, "http") {
		return probe.Result{}, errors.New("its URL is not an http or https address")
	}
	for _, h := range e.Headers {
		o.Header.Add(h.Name, h.Value)
	}
	if e.Transport == "sse" {
		o.Protocol = transport.SSE
	}
	if o.Header.Get("Authorization") == "" && l.SignedIn != nil {
		o.Client, err = l.SignedIn(ctx, e.URL)
		if err != nil {
			return probe.Result{}, err
		}
	}
	o.Client = cmp.Or(o.Client, guard.Client(0))
	defer o.Client.CloseIdleConnections()
	return probe.Remote(ctx, e.URL, o)
}

// cutWord is a word beside the mark of a shortened text. Part of a secret would not be recognized there.
var cutWord = regexp.MustCompile(`\S*…\S*`)

func explainFailure(err error, s *Server, redactor *strings.Replacer) string {
	switch {
	case errors.Is(err, probe.ErrNeedsCredentials) && s.Auth == catalog.AuthOAuth:
		return "it needs a sign-in; run " + s.LoginCommand()
	case errors.Is(err, probe.ErrNeedsCredentials):
		return "it needs credentials, or refused those of its entry"
	case err == nil:
		return "it gave no list of tools"
	}
	return Masked(err, redactor)
}

// Masked returns the text of a server's failure without the values of its entry.
func Masked(err error, redactor *strings.Replacer) string {
	return cutWord.ReplaceAllString(redactor.Replace(err.Error()), "…")
}

// Redact masks the values of the server's entry in a text that the server itself gave.
func (s *Server) Redact(text string) string {
	if s.redactor == nil {
		return text
	}
	return s.redactor.Replace(text)
}

// LoginCommand returns the command that signs in to a remote server. It spells the URL out only if that holds no secret.
func (s *Server) LoginCommand() string {
	if s.Inner.URL != s.Target.URL || strings.ContainsAny(s.Inner.URL, "'\"`$;&|()<> ") {
		return `"toolward login" with its URL`
	}
	return `"toolward login ` + s.Inner.URL + `"`
}
