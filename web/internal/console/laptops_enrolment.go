package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/ops/service"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/team/laptop"
)

// Bounds on what one enrolled machine may ask.
const (
	machineRate    = 600 // requests a minute
	reportRate     = 30  // of those that write: inventories, requests for servers, and a person's enrolments
	maxMachineBody = 1 << 20
)

// A machineRequest is one request from an enrolled machine.
type machineRequest struct {
	*console
	team.Machine
	ctx context.Context
}

func (c *console) mountEnrolment(e *echo.Echo) {
	e.POST(laptop.Enrolment, c.enrol)
	forMachines(e, c, laptop.PathStanding, machineRate, machineRequest.standing)
	forMachines(e, c, laptop.PathInventory, reportRate, machineRequest.noteInventory)
	forMachines(e, c, laptop.PathRequest, reportRate, machineRequest.request)
	forMachines(e, c, laptop.PathLeave, reportRate, machineRequest.leave)
}

// laptopPass returns what a gateway's token opens: a grant's pass, or that of a machine's owner for the server that it names.
func (c *console) laptopPass(request *http.Request) (*hosted.Pass, error) {
	token := service.BearerToken(request)
	if team.ForMachine.Marks(token) {
		return c.Hub.MachinePass(request.Context(), token, request.Header.Get(laptop.ServerHeader))
	}
	return c.Hub.Identify(request.Context(), token)
}

func forMachines[In, Out any](e *echo.Echo, c *console, path string, rate int, do func(machineRequest, In) (Out, error)) {
	e.POST(laptop.Enrolment+path, func(e echo.Context) error {
		ctx := e.Request().Context()
		machine, err := c.Hub.Machine(ctx, service.BearerToken(e.Request()))
		if errors.Is(err, gateway.ErrUnauthenticated) {
			return echo.NewHTTPError(http.StatusUnauthorized, "This machine is not enrolled.")
		} else if err != nil {
			return err
		}
		return answerMachine(e, c, machine.ID+path, rate, func(in In) (Out, error) { return do(machineRequest{c, machine, ctx}, in) })
	})
}

func answerMachine[In, Out any](e echo.Context, c *console, key string, rate int, do func(In) (Out, error)) error {
	if result := c.rates.TakeOf(key, rate); !result.Allowed {
		return result.Apply(e)
	}
	var in In
	if err := json.NewDecoder(http.MaxBytesReader(e.Response().Writer, e.Request().Body, maxMachineBody)).Decode(&in); err != nil {
		return unreadable(err)
	}
	out, err := do(in)
	if err != nil {
		return refusal(err)
	}
	e.Response().Header().Set("Cache-Control", "no-store")
	return e.JSON(http.StatusOK, out)
}

// enrol trades a person's sign-in for a machine's token.
func (c *console) enrol(e echo.Context) error {
	ctx, token := e.Request().Context(), service.BearerToken(e.Request())
	organization, user, err := c.Hub.Member(ctx, token, team.Enrolment)
	if err == nil {
		err = answerMachine(e, c, user.ID+laptop.Enrolment, reportRate, func(in laptop.EnrolRequest) (laptop.Enrolled, error) {
			return c.enrolMachine(ctx, organization, user.ID, token, in)
		})
	}
	if errors.Is(err, gateway.ErrUnauthenticated) {
		e.Response().Header().Set("WWW-Authenticate", c.Hub.Challenge(e.Request(), team.Enrolment))
		return echo.NewHTTPError(http.StatusUnauthorized, `Enrol a machine with "toolward protect --console".`)
	}
	return err
}

// enrolMachine ends the sign-in too, so that one consent enrols one machine.
func (c *console) enrolMachine(ctx context.Context, organization, user, accessToken string, in laptop.EnrolRequest) (out laptop.Enrolled, err error) {
	name, err := team.ParseName("name", in.Name)
	if err != nil {
		return out, err
	}
	event := &team.Event{Organization: organization, Action: "machine.enrol", Summary: fmt.Sprintf("Enrolled the machine %s.", name)}
	err = c.commit(ctx, event, func(t *teamdb.Store) error {
		signIn, _, err := t.ConnectionByAccessToken(ctx, accessToken)
		if errors.Is(err, db.ErrNotFound) {
			return gateway.ErrUnauthenticated
		} else if err != nil {
			return err
		} else if err := t.EndConnection(ctx, signIn.ID); err != nil {
			return err
		}
		m, token, err := t.Enrol(ctx, organization, user, name)
		event.Actor, out = m.Owner, laptop.Enrolled{Machine: m.ID, Organization: organization, Person: m.Owner, Token: token}
		return err
	})
	return out, err
}

func (v machineRequest) standing(none) (team.Standing, error) {
	standing, err := v.Hub.Standing(v.ctx, v.Organization)
	if err == nil {
		err = v.teams.MarkUsed(v.ctx, v.ID)
	}
	return laptop.Stripped(standing, v.Owner), err
}

func (v machineRequest) noteInventory(in team.Inventory) (none, error) {
	if err := in.Check(); err != nil {
		return none{}, err
	}
	return none{}, v.teams.SaveInventory(v.ctx, v.ID, in)
}

func (v machineRequest) request(in laptop.ServerRequest) (team.Listed, error) {
	return v.askForServer(v.ctx, v.Organization, v.Owner, in)
}

func (v machineRequest) leave(none) (none, error) {
	return none{}, v.endMachine(v.ctx, v.Machine, v.Owner)
}

func (c *console) endMachine(ctx context.Context, m team.Machine, actor string) error {
	event := &team.Event{Organization: m.Organization, Actor: actor, Action: "machine.remove", Summary: fmt.Sprintf("Removed the machine %s of %s.", m.Name, m.Owner)}
	return c.commit(ctx, event, func(t *teamdb.Store) error { return t.RemoveMachine(ctx, m.ID) })
}
