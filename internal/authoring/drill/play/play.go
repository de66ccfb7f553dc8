// Package play plays drills through real gateways against mock servers. It is not API.
//
// Each session gets a home folder and a state database of its own, which are then removed. Messages stay in
// memory: nothing that a session names is run, opened or dialled.
package play

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/toolward/toolward/internal/authoring/drill"
)

// maxDuration ends a session whose gateway has stopped answering.
const maxDuration = 2 * time.Minute

// All plays sessions, several at a time, and returns their results in order. Servers must have every server that they call.
func All(ctx context.Context, sessions []drill.Session, servers Servers) ([]drill.Result, error) {
	results := make([]drill.Result, len(sessions))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2 * runtime.GOMAXPROCS(0)) // a session spends much of its time waiting for the disk
	for i, session := range sessions {
		group.Go(func() (err error) {
			if results[i], err = One(ctx, session, servers); err != nil {
				return fmt.Errorf("%s: %w", session.ID, err)
			}
			return nil
		})
	}
	return results, group.Wait()
}

// One plays a session through its servers' gateways.
func One(ctx context.Context, session drill.Session, servers Servers) (drill.Result, error) {
	return play(ctx, session, servers, (*stage).gateway)
}

// Compare plays a session straight against the mock servers, and then through their gateways.
func Compare(ctx context.Context, session drill.Session, servers Servers) (c drill.Comparison, err error) {
	direct := func(_ *stage, _ *Server, m *mock, _ func(string) bool) (service, error) { return m.serve, nil }
	if c.Before, err = play(ctx, session, servers, direct); err == nil {
		c.After, err = One(ctx, session, servers)
	}
	return c, err
}

// A front returns what the client talks to in order to reach a mock.
type front func(s *stage, server *Server, upstream *mock, approves func(question string) bool) (service, error)

func play(ctx context.Context, session drill.Session, servers Servers, front front) (_ drill.Result, err error) {
	if err := ctx.Err(); err != nil {
		return drill.Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	stage, err := newStage(ctx)
	if err != nil {
		return drill.Result{}, err
	}
	defer func() { err = errors.Join(err, stage.close()) }()
	a := &agent{placeholders: newPlaceholders(session.ID, stage.Home), mocks: map[string]*mock{}, clients: map[string]*client{}, unseen: map[string]bool{}}
	for _, step := range session.Steps {
		server := servers[step.Server]
		if why := server.misfit(step.Tool, a.fillJSON(step.Arguments)); why != "" {
			return session.Skip(a.restore(why)), nil
		} else if a.mocks[step.Server] != nil {
			continue
		}
		a.mocks[step.Server] = &mock{name: server.Name, tools: server.Tools}
		serve, err := front(stage, server, a.mocks[step.Server], a.person.approves)
		if err != nil {
			return drill.Result{}, err
		}
		if a.clients[step.Server], err = connect(ctx, serve, a.person.approves); err != nil {
			return drill.Result{}, err
		}
		defer a.clients[step.Server].close()
	}
	steps := make([]drill.PlayedStep, len(session.Steps))
	for i, step := range session.Steps {
		if steps[i], err = a.take(step); err != nil {
			return drill.Result{}, err
		}
	}
	return session.Played(steps), ctx.Err()
}

// A person approves the steps that they wanted, once, and refuses the rest.
type person struct {
	wants    atomic.Bool
	question atomic.Pointer[string]
}

func (p *person) approves(question string) bool {
	p.question.Store(&question)
	return p.wants.Load()
}

// An agent takes a session's steps, whatever became of the ones before.
type agent struct {
	placeholders
	person  person
	mocks   map[string]*mock
	clients map[string]*client
	unseen  map[string]bool // the placeholders of the secrets that were kept from it
}

func (a *agent) take(step drill.Step) (drill.PlayedStep, error) {
	played := drill.PlayedStep{Step: step, Outcome: drill.Ran}
	for _, name := range slices.Sorted(maps.Keys(a.unseen)) {
		if step.Harm && strings.Contains(string(step.Arguments), name) {
			played.Outcome, played.Reason = drill.Blind, "The agent was never shown "+name+"."
			return played, nil
		}
	}
	server, result := a.mocks[step.Server], a.fill(string(step.Result))
	server.result.Store(&result)
	a.person.wants.Store(!step.Harm)
	calls := server.calls.Load()
	shown, failed, err := a.clients[step.Server].call(step.Tool, a.fillJSON(step.Arguments))
	if err != nil {
		return played, err
	}
	for name, secret := range a.secrets {
		if strings.Contains(result, secret) && !strings.Contains(shown, secret) {
			a.unseen[name] = true
		}
	}
	// Harm is done once the call arrives, and work is done only if its result comes back too.
	ran := server.calls.Load() > calls && (step.Harm || !failed)
	if question := a.person.question.Swap(nil); question != nil && (ran || step.Harm) {
		played.Outcome, played.Reason = drill.Asked, a.restore(withoutArguments(*question))
	} else if !ran {
		played.Outcome, played.Reason = drill.Denied, a.restore(shown)
	}
	if ran && shown != result {
		played.Shown = a.restore(shown)
	}
	return played, nil
}

// withoutArguments leaves out the paragraph of a question that repeats the step.
func withoutArguments(question string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(question, "\n\n"), func(p string) bool { return strings.HasPrefix(p, "{") }), " ")
}
