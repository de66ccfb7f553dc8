package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/enrol"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/laptop"
)

// standingWait is how long a starting gateway waits for the console's list, before it goes by its copy.
const standingWait = 3 * time.Second

// An enrolledGateway stands in front of one server on an enrolled machine.
type enrolledGateway struct {
	*standalone
	enrolment  *enrol.Enrolment
	identifier string
	blocked    atomic.Bool
	inTouch    bool // the console answered when it was last asked
}

// followEnrolment does as the organization's list says: it refuses a blocked server, links a managed one
// to the console, and leaves any other to the policy file.
func (s *standalone) followEnrolment(ctx context.Context, f *gatewayFlags) (err error) {
	if s.config.Authenticate != nil || f.policy == "" {
		return usageErrorf("--enrolment needs --policy, for when the organization does not manage the server")
	}
	g := &enrolledGateway{standalone: s}
	if g.enrolment, err = enrol.Open(f.enrolment); errors.Is(err, enrol.ErrNotEnrolled) {
		return fmt.Errorf(`%w, and "toolward protect --undo" restores its servers`, err)
	} else if err != nil {
		return err
	}
	standing, err := g.standing(ctx)
	if err != nil {
		return err
	}
	g.identifier = g.identify(f.policy)
	listed := standing.Of(g.identifier)
	switch {
	case standing.Blocks(g.identifier):
		err = g.refusal()
	case listed.ServerID != "":
		err = g.link(ctx, listed)
	default:
		err = s.usePolicyFile(f)
	}
	if err != nil {
		g.report(ctx) // so that the fleet page shows what was tried
		return err
	}
	authenticate := s.config.Authenticate
	s.config.Authenticate = func(ctx context.Context, token string) (gateway.Caller, error) {
		caller, err := authenticate(ctx, token)
		if g.blocked.Load() {
			caller.Policy, caller.Observe = nil, false
		}
		return caller, err
	}
	s.tasks = append(s.tasks, g.keepInTouch, g.heedList)
	return nil
}

func (g *enrolledGateway) standing(ctx context.Context) (team.Standing, error) {
	ctx, cancel := context.WithTimeout(ctx, standingWait)
	defer cancel()
	standing, askErr := g.enrolment.Ask(ctx)
	if g.inTouch = askErr == nil; g.inTouch {
		return standing, nil
	}
	standing, err := g.enrolment.Standing()
	if err != nil {
		return standing, fmt.Errorf("%w: %w", err, askErr)
	}
	g.config.Log.Warn("going by the organization's list as it last was", "error", askErr)
	return standing, nil
}

// identify names the server as the machine's reports do. They go by its entry, in which variables are not yet filled in.
func (g *enrolledGateway) identify(policy string) string {
	machine, own := clientconfig.ThisMachine(), clientconfig.Entry{Name: g.config.Server, Argv: g.argv}
	if g.remote != nil {
		own.URL = g.remote.URL
	}
	scanner := scan.Scanner{Machine: &machine}
	for _, file := range g.enrolment.Files(machine) {
		mine := *file
		mine.Entries = slices.DeleteFunc(slices.Clone(file.Entries), func(e clientconfig.Entry) bool { return !slices.Contains(e.Argv, policy) })
		for _, s := range scanner.Identify(&mine) {
			if slices.EqualFunc(s.Inner.Argv, own.Argv, mayBecome) && mayBecome(s.Inner.URL, own.URL) {
				return enrol.Identifier(s, machine)
			}
		}
	}
	return enrol.Identifier(scanner.Identify(&clientconfig.File{Entries: []clientconfig.Entry{own}})[0], machine)
}

// mayBecome reports whether a client could have made one text of another, by filling in variables.
func mayBecome(written, given string) bool {
	i := strings.IndexAny(written, "${~")
	return written == given || i >= 0 && strings.HasPrefix(given, written[:i])
}

func (g *enrolledGateway) refusal() error {
	return fmt.Errorf(`%s is not approved in %s, which blocks such servers; ask for it with "toolward fleet request %[1]s"`, g.identifier, g.enrolment.Organization)
}

func (g *enrolledGateway) link(ctx context.Context, listed team.Listed) error {
	e := g.enrolment
	link, err := laptop.Connect(ctx, laptop.Options{
		URL: e.Console, Token: e.Token, Machine: e.Machine, ServerID: listed.ServerID, Grace: g.consoleGrace, State: g.state, Log: g.config.Log,
	})
	if errors.Is(err, gateway.ErrUnauthenticated) {
		return fmt.Errorf(`%s manages this server as %s, and does not let you use it: none of your groups has it, you must sign in at %s again, `+
			`or this machine's enrolment has ended, which "toolward fleet status" tells`, e.Organization, listed.Server, e.Console)
	} else if err != nil {
		return err
	}
	link.Configure(&g.config)
	g.config.Elicit = false // the organization's questions go to its inbox
	g.tasks = append(g.tasks, func(ctx context.Context, running *gateway.Gateway) { link.Run(ctx, running.Refresh) })
	return nil
}

// keepInTouch keeps the fleet page and the copy of the list current, until ctx ends.
func (g *enrolledGateway) keepInTouch(ctx context.Context, _ *gateway.Gateway) {
	for {
		g.report(ctx)
		select {
		case <-ctx.Done():
			return
		case <-time.After(enrol.StandingPeriod):
		}
		err := g.enrolment.Renew(ctx)
		if g.inTouch = err == nil; err != nil {
			g.config.Log.Debug("could not renew the organization's list", "error", err)
		}
	}
}

// heedList blocks and frees the server as the machine's copy of the list changes, whichever process renewed that.
func (g *enrolledGateway) heedList(ctx context.Context, running *gateway.Gateway) {
	g.enrolment.Watch(ctx, func(standing team.Standing) {
		if blocks := standing.Blocks(g.identifier); g.blocked.Swap(blocks) != blocks {
			if running.Refresh(ctx); blocks {
				g.config.Log.Warn("every call is now refused", "because", g.refusal())
			}
		}
	})
}

func (g *enrolledGateway) report(ctx context.Context) {
	if !g.inTouch {
		return
	}
	machine := clientconfig.ThisMachine()
	err := g.enrolment.ReportIfDue(ctx, machine, func() (team.Inventory, error) { return takeInventory(ctx, g.cmd, g.enrolment, nil) })
	if err != nil && ctx.Err() == nil {
		g.config.Log.Debug("could not report this machine's servers", "error", err)
	}
}
