package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/guard/review"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/team/laptop"
	"github.com/toolward/toolward/internal/text/plain"
)

// Bounds on what one gateway on a laptop may ask.
const (
	laptopRate      = 60_000 // requests a minute, for one grant
	maxLaptopBody   = jsonrpc.DefaultMaxSize + 1<<20
	maxAcceptedPage = 4 << 20 // bytes of definitions in one answer, past which no more are added
	maxTools        = 20_000
	maxWait         = 24 * time.Hour // for an approval
)

// A laptopRequest is one request from a gateway on a laptop. Nothing in its body says who it is: its token does.
type laptopRequest struct {
	*console
	*hosted.Pass
	ctx context.Context
}

func (c *console) mountLaptops(e *echo.Echo) {
	c.mountEnrolment(e)
	forLaptops(e, c, laptop.PathTerms, laptopRequest.terms)
	forLaptops(e, c, laptop.PathTools, laptopRequest.noteTools)
	forLaptops(e, c, laptop.PathAccepted, laptopRequest.accepted)
	forLaptops(e, c, laptop.PathWithheld, batched(laptopRequest.noteWithheld))
	forLaptops(e, c, laptop.PathAdmit, batched(laptopRequest.admit))
	forLaptops(e, c, laptop.PathCheck, laptopRequest.check)
	forLaptops(e, c, laptop.PathSettle, batched(laptopRequest.settle))
	forLaptops(e, c, laptop.PathBacklog, batched(laptopRequest.backlog))
	forLaptops(e, c, laptop.PathAsk, laptopRequest.ask)
	forLaptops(e, c, laptop.PathAwait, laptopRequest.await)
	forLaptops(e, c, laptop.PathWithdraw, laptopRequest.withdraw)
}

func forLaptops[In, Out any](e *echo.Echo, c *console, path string, do func(laptopRequest, In) (Out, error)) {
	e.POST(laptop.Prefix+path, func(e echo.Context) error {
		request := e.Request()
		pass, err := c.laptopPass(request)
		if errors.Is(err, gateway.ErrUnauthenticated) {
			return echo.NewHTTPError(http.StatusUnauthorized, team.Sentence(err.Error()))
		} else if err != nil {
			return err
		} else if pass.Server.Kind != team.Laptop {
			return echo.NewHTTPError(http.StatusForbidden, "This grant is for a hosted server. Point the client at its URL instead.")
		}
		if result := c.rates.TakeOf(pass.Grant.ID, laptopRate); !result.Allowed {
			return result.Apply(e)
		}
		var in In
		if err := json.NewDecoder(http.MaxBytesReader(e.Response().Writer, request.Body, maxLaptopBody)).Decode(&in); err != nil {
			return unreadable(err)
		}
		out, err := do(laptopRequest{c, pass, request.Context()}, in)
		if errors.Is(err, audit.ErrNotPending) {
			return conflict(team.Sentence(audit.ErrNotPending.Error()))
		} else if err != nil {
			return refusal(err)
		}
		return e.JSON(http.StatusOK, out)
	})
}

// batched bounds the number of items in a request.
func batched[In, Out any](do func(laptopRequest, []In) (Out, error)) func(laptopRequest, []In) (Out, error) {
	return func(v laptopRequest, items []In) (out Out, err error) {
		if len(items) > laptop.MaxBatch {
			return out, team.Invalid("", "A request may hold at most %d items.", laptop.MaxBatch)
		}
		return do(v, items)
	}
}

func (v laptopRequest) terms(in laptop.TermsRequest) (laptop.Terms, error) {
	machine, err := v.noteMachine(in.Machine)
	if err != nil {
		return laptop.Terms{}, err
	}
	terms := laptop.Terms{
		Organization: v.Server.Organization, ServerID: v.Server.ID,
		Server: v.Server.Name, Grant: v.Grant.Name, Observe: v.Caller().Observe, RecordValues: v.Server.RecordValues,
		Expires: v.Grant.Expires, PolicyDigest: v.Policy.Digest(),
		GrantID: v.Grant.ID, Serials: v.Caller().Serials, Sole: in.Machine != "" && machine == in.Machine,
	}
	if v.Policy != nil && terms.PolicyDigest != in.PolicyDigest {
		terms.Policy = v.Policy.Document()
	}
	return terms, nil
}

// noteMachine returns the grant's [team.Grant.Machine], now that this one has used it.
func (v laptopRequest) noteMachine(id string) (machine string, err error) {
	if id == "" || id == v.Grant.Machine && id != team.SeveralMachines {
		return v.Grant.Machine, nil
	} else if handle, err := team.ParseHandle("", id); err != nil || handle != id {
		return "", team.Invalid("", "A machine's id must be a short name.")
	} else if v.Grant.Machine == team.SeveralMachines {
		return v.Grant.Machine, nil
	}
	event := &team.Event{Organization: v.Server.Organization, Actor: v.Grant.Name, Action: "grant.machine"}
	err = v.teams.Change(v.ctx, event, func(t *teamdb.Store) (err error) {
		machine, err = t.NoteMachine(v.ctx, v.Grant.ID, id)
		event.Summary = fmt.Sprintf("A laptop began to use the grant %s on %s.", v.Grant.Name, v.Server.Name)
		if machine != id {
			event.Summary += " Another has used it too, so its limits now need the console in reach."
		}
		return err
	})
	_ = v.Hub.Sync(v.ctx) // failing that it catches up, or stops accepting tokens, within a second
	return machine, err
}

func (v laptopRequest) noteTools(tools []catalog.Tool) (none, error) {
	if len(tools) > maxTools {
		return none{}, team.Invalid("", "A server may have at most %d tools.", maxTools)
	}
	return none{}, v.Hub.NoteReport(v.ctx, v.Pass, tools)
}

func (v laptopRequest) accepted(known []catalog.Digest) (page []review.Definition, err error) {
	all, err := v.Hub.Accepted(v.ctx, v.Server)
	slices.Sort(known)
	size := 0
	for _, d := range all {
		if _, has := slices.BinarySearch(known, d.Digest); !has && size < maxAcceptedPage {
			page, size = append(page, d), size+len(d.Raw)
		}
	}
	return page, err
}

func (v laptopRequest) noteWithheld(records []review.Record) (none, error) {
	return none{}, v.Hub.NoteWithheld(v.ctx, v.Pass, records)
}

func (v laptopRequest) ask(a audit.Approval) (audit.Approval, error) {
	wait := min(a.Expires.Sub(a.Requested), maxWait) // the laptop's clock may be wrong
	if id, err := team.ParseHandle("", strings.ToLower(a.ID)); err != nil || len(id) != len(a.ID) {
		return a, team.Invalid("", "An approval's id must be a short name.")
	}
	a.Organization, a.Server, a.Grant, a.Agent = v.Server.Organization, v.Server.Name, v.Grant.Name, v.Grant.Agent()
	a.Tool, a.Rule, a.Reason, a.ToolDigest = clip(a.Tool), clip(a.Rule), clip(a.Reason), clip(a.ToolDigest)
	a.Call, a.Attempt = clip(a.Call), clip(a.Attempt)
	a.Requested = v.state.Now()
	a.Expires = a.Requested.Add(wait)
	if !v.Grant.Active(a.Expires) {
		a.Expires = v.Grant.Expires
	}
	return v.Hub.Approvals().Request(v.ctx, a)
}

func clip(text string) string { return db.Text(plain.Clip(text, 2000)) }

// owns refuses an approval that another grant asked for.
func (v laptopRequest) owns(id string) error {
	a, err := v.state.Approval(v.ctx, v.Server.Organization, id)
	if errors.Is(err, db.ErrNotFound) || err == nil && (a.Server != v.Server.Name || a.Grant != v.Grant.Name || a.Requested.Before(v.Grant.Created)) {
		return audit.ErrNotPending
	}
	return err
}

func (v laptopRequest) attempt(q laptop.Question) audit.Approval {
	return audit.Approval{Organization: v.Server.Organization, ID: q.ID, Attempt: q.Attempt}
}

func (v laptopRequest) await(q laptop.Question) (audit.Answer, error) {
	if err := v.owns(q.ID); err != nil {
		return audit.Answer{}, err
	}
	ctx, stop := context.WithTimeout(v.ctx, laptop.AwaitPeriod)
	defer stop()
	answer, err := v.state.Await(ctx, v.attempt(q))
	if err != nil && ctx.Err() != nil {
		return audit.Answer{Status: audit.Pending}, nil
	}
	return answer, err
}

func (v laptopRequest) withdraw(q laptop.Question) (none, error) {
	if q.Status != audit.Withdrawn && q.Status != audit.Expired && q.Status != audit.Pending {
		return none{}, echo.NewHTTPError(http.StatusForbidden, "Only a member can answer, in the console.")
	}
	if err := v.owns(q.ID); err != nil {
		return none{}, err
	}
	return none{}, v.state.Leave(v.ctx, v.attempt(q), q.Status)
}
