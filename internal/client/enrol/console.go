package enrol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/mcp/oauth"
	"github.com/toolward/toolward/internal/netguard"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/laptop"
)

// How often a running gateway asks for the list, and reports configs that have not changed.
const (
	StandingPeriod = time.Minute
	ReportPeriod   = time.Hour
)

const watchPeriod = 2 * time.Second

// ErrEnded means that the console no longer knows the machine's token.
var ErrEnded = errors.New(`the console has ended this machine's enrolment; "toolward protect --console URL" enrols it again, and "toolward protect --undo" restores its servers`)

// SignIn has a person sign in at the console through their browser, and gets the machine a token of its own.
// The person's tokens are used for that one request, and are not kept.
func (e *Enrolment) SignIn(ctx context.Context, machine string, show func(link string)) error {
	guard, err := netguard.New(e.Console)
	if err != nil {
		return err
	}
	credentials, err := oauth.SignIn(ctx, guard.Client(0), oauth.Request{Server: e.Console + laptop.Enrolment}, 0, show)
	if err != nil {
		return fmt.Errorf("sign in at %s: %w", e.Console, err)
	}
	if err := laptop.Post(ctx, e.Console+laptop.Enrolment, credentials.AccessToken, laptop.EnrolRequest{Name: machine}, &e.Enrolled); err != nil {
		return fmt.Errorf("enrol at %s: %w", e.Console, err)
	}
	return e.Save()
}

func (e *Enrolment) post(ctx context.Context, path string, in, out any) error {
	err := laptop.Post(ctx, e.Console+laptop.Enrolment+path, e.Token, in, out)
	if errors.Is(err, gateway.ErrUnauthenticated) {
		return ErrEnded
	} else if err != nil {
		return fmt.Errorf("ask %s: %w", e.Console, err)
	}
	return nil
}

// Ask gets the organization's list from the console, and keeps it for [Enrolment.Standing].
func (e *Enrolment) Ask(ctx context.Context) (s team.Standing, err error) {
	if err := e.post(ctx, laptop.PathStanding, struct{}{}, &s); err != nil {
		return s, err
	}
	return s, writeJSON(e.standingPath(), s)
}

// Standing returns the list as the console last gave it to any process on this machine.
func (e *Enrolment) Standing() (s team.Standing, err error) {
	data, err := os.ReadFile(e.standingPath())
	if err != nil || json.Unmarshal(data, &s) != nil {
		return s, errors.New("this machine has no copy of its organization's list")
	}
	return s, nil
}

// Watch calls heard with the machine's copy of the list, and again whenever that is renewed, until ctx ends.
func (e *Enrolment) Watch(ctx context.Context, heard func(team.Standing)) {
	var read time.Time
	for {
		if info, err := os.Stat(e.standingPath()); err == nil && !info.ModTime().Equal(read) {
			if s, err := e.Standing(); err == nil {
				read = info.ModTime()
				heard(s)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchPeriod):
		}
	}
}

// Renew is Ask, unless some process has asked within the last [StandingPeriod].
func (e *Enrolment) Renew(ctx context.Context) (err error) {
	if !within(e.standingPath(), StandingPeriod) {
		_, err = e.Ask(ctx)
	}
	return err
}

// Report sends an inventory.
func (e *Enrolment) Report(ctx context.Context, v team.Inventory) error {
	if err := e.post(ctx, laptop.PathInventory, v, nil); err != nil {
		return err
	}
	return writeJSON(e.SentPath(), v)
}

// ReportIfDue takes an inventory and sends it, if a config has changed since the last one or that is [ReportPeriod] old.
// Of the gateways that a client starts together, one does the work.
func (e *Enrolment) ReportIfDue(ctx context.Context, m clientconfig.Machine, take func() (team.Inventory, error)) error {
	unlock, err := lockedfile.MutexAt(e.lockPath()).Lock()
	if err != nil {
		return err
	}
	defer unlock()
	if sent, err := os.Stat(e.SentPath()); err == nil && within(e.SentPath(), ReportPeriod) && !slices.ContainsFunc(e.Locations(m), func(l clientconfig.Location) bool {
		config, err := os.Stat(l.Path)
		return err == nil && !config.ModTime().Before(sent.ModTime())
	}) {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	v, err := take()
	if err != nil {
		return err
	}
	return e.Report(ctx, v)
}

func within(path string, period time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() < period
}

// Request asks the organization to approve a server, and returns where that then stands.
func (e *Enrolment) Request(ctx context.Context, identifier, reason string) (l team.Listed, err error) {
	err = e.post(ctx, laptop.PathRequest, laptop.ServerRequest{Identifier: identifier, Reason: reason}, &l)
	return l, err
}

// Leave has the console forget the machine. It is no error if it has already.
func (e *Enrolment) Leave(ctx context.Context) error {
	if err := e.post(ctx, laptop.PathLeave, struct{}{}, nil); !errors.Is(err, ErrEnded) {
		return err
	}
	return nil
}
