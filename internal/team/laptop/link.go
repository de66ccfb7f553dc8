package laptop

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/vault"
)

// DefaultGrace is how long the last policy is kept while the console is out of reach, unless that is configured.
const DefaultGrace = time.Hour

const (
	pollPeriod     = 500 * time.Millisecond
	requestTimeout = 10 * time.Second
)

var errUnreachable = errors.New("the console is out of reach")

// Options say which console to work with.
type Options struct {
	URL, Token string
	// With an enrolled machine's token, Machine is its id, and ServerID names the server.
	Machine, ServerID string
	Grace             time.Duration
	State             *statedb.Store // this machine's
	Log               *slog.Logger
}

// A Link is a gateway's connection to its console. It is an audit.Ledger, an audit.Approvals and a review.Store.
type Link struct {
	Options
	termsStore *ledgerdb.Outbox // the token's, for its terms
	outbox     *ledgerdb.Outbox // the grant's, so that a new token sends what the old one could not
	terms      atomic.Pointer[confirmedTerms]
	offline    atomic.Bool
	tools      atomic.Pointer[[]catalog.Tool] // yet to be reported
	listed     atomic.Pointer[[]catalog.Tool] // the latest
	savedAt    time.Time                      // when the terms were last written to disk
	inFlight   sync.Map                       // from a *audit.Entry to its *openCall

	reviewer     *review.Reviewer
	withheldSent atomic.Bool // the console has been told of every withheld text

	sending sync.Mutex // held while settlements are sent
	mu      sync.Mutex
	settled []Settlement
}

// Connect gets the grant's terms from the console or, if that is out of reach, from the last time that it was not.
func Connect(ctx context.Context, o Options) (*Link, error) {
	o.URL = strings.TrimSuffix(strings.TrimRight(o.URL, "/"), "/console")
	l := &Link{Options: o, termsStore: o.State.Outbox(vault.Hash(o.URL + " " + o.Token + o.ServerID))}
	l.terms.Store(new(confirmedTerms))
	var err error
	if l.Machine == "" {
		if l.Machine, err = o.State.Machine(ctx, o.URL); err != nil {
			return nil, fmt.Errorf("read this machine's id: %w", err)
		}
	}
	_, err = l.renew(ctx)
	if errors.Is(err, errUnreachable) {
		if err := l.loadSaved(ctx); err != nil {
			return nil, fmt.Errorf("%w, and %w", errUnreachable, err)
		}
	} else if err != nil {
		return nil, fmt.Errorf("ask the console for the policy: %w", err)
	}
	terms := l.terms.Load().Terms
	site, err := url.Parse(o.URL)
	if err != nil {
		return nil, err
	}
	site.User = nil // the advice reaches the agent
	// The console's URL and the server's id set the records apart from those of any other server with the name.
	l.reviewer = &review.Reviewer{
		Store: l, Organization: site.String(), Server: terms.Server + " " + terms.ServerID, Log: o.Log,
		Advice: team.ReviewAdvice(site.String(), terms.Organization, terms.Server),
	}
	if _, err := l.Definitions(ctx, l.reviewer.Organization, l.reviewer.Server); err != nil {
		return nil, fmt.Errorf("ask the console for the accepted definitions: %w", err)
	}
	l.outbox = l.termsStore
	if terms.GrantID != "" {
		l.outbox = o.State.Outbox(vault.Hash(o.URL + " " + terms.GrantID))
	}
	return l, l.outbox.Adopt(ctx, l.termsStore)
}

// Configure makes a gateway work through the link. Call Run as well.
func (l *Link) Configure(config *gateway.Config) {
	terms := l.terms.Load().Terms
	config.Server, config.RecordValues = terms.Server, config.RecordValues || terms.RecordValues
	config.Authenticate, config.Ledger, config.Approvals = l.authenticate, l, l
	config.Reviewer, config.ApprovalPlace = l.reviewer, "in the console"
	config.ToolsListed = func(tools []catalog.Tool) {
		l.listed.Store(&tools)
		l.tools.Store(&tools)
	}
}

// Run keeps the terms current and sends what is waiting, until ctx ends. It calls changed when the terms differ.
func (l *Link) Run(ctx context.Context, changed func(context.Context)) {
	for {
		select {
		case <-ctx.Done():
			last, stop := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
			defer stop()
			l.deliver(last)
			return
		case <-time.After(pollPeriod):
		}
		differs, err := l.renew(ctx)
		if differs {
			l.tools.CompareAndSwap(nil, l.listed.Load()) // the console heeds no report from a grant with no policy
			l.withheldSent.Store(false)
			changed(ctx)
		}
		if err == nil {
			l.deliver(ctx)
		}
	}
}

func (l *Link) deliver(ctx context.Context) {
	if l.offline.Load() {
		return
	}
	err := errors.Join(l.sendSettlements(ctx), l.sendTools(ctx), l.sendWithheld(ctx), l.sendBacklog(ctx))
	if err != nil && !errors.Is(err, errUnreachable) && !errors.Is(err, gateway.ErrUnauthenticated) && ctx.Err() == nil {
		l.Log.Warn("could not report to the console", "error", err)
	}
}

func (l *Link) sendTools(ctx context.Context) error {
	tools := l.tools.Swap(nil)
	if tools == nil {
		return nil
	}
	err := l.post(ctx, PathTools, *tools, nil)
	if errors.Is(err, errUnreachable) {
		l.tools.CompareAndSwap(nil, tools)
	}
	return err
}
