package console

import (
	"bytes"
	"cmp"
	"context"
	jsonv1 "encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/textfile"
	"github.com/toolward/toolward/templates"
	screens "github.com/toolward/toolward/templates/console"
)

// A request is one use of a route, with who makes it and what its path names.
type request struct {
	echo.Context
	*console
	ctx  context.Context
	json bool

	cookie      string     // the browser's, which need not be a session's
	token       team.Token // the session or the personal token
	user        team.User
	memberships []team.Membership
	org         team.Membership
	server      team.Server

	sessionLifetime time.Duration // of a session that it starts, if not the usual

	status int
	failed *screens.Failure // the form that is being shown again
	next   string           // where a browser goes after the action, if not back
}

func (r *request) now() time.Time { return r.state.Now() }

func (r *request) absolute(path string) string { return templates.Absolute(r.ctx, path) }

func (r *request) number(name string) int64 {
	n, _ := strconv.ParseInt(r.QueryParam(name), 10, 64) // anything else is the first page
	return max(n, 0)
}

func (r *request) frame() screens.Frame {
	f := screens.Frame{User: r.user, Org: r.org, Server: r.server, Done: r.QueryParam("done"), CSRF: formToken(r.cookie), Failed: r.failed, Now: r.now()}
	if r.org.Role.Includes(team.Manager) {
		f.Waiting, _ = r.state.CountPending(r.ctx, r.org.ID) // a badge is not worth failing a page for
	}
	return f
}

// exactNumbers writes a decimal as a number, not as the string that holds it.
var exactNumbers = json.WithMarshalers(json.MarshalFunc(func(n jsonv1.Number) ([]byte, error) { return []byte(n), nil }))

func (r *request) answer(value any) error {
	body, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true), exactNumbers)
	if err != nil {
		return fmt.Errorf("write JSON: %w", err)
	}
	return r.JSONBlob(r.status, append(body, '\n'))
}

// change makes an administrative change, records it under the organization that the path names, if any,
// and has the hosted gateway apply it at once.
func (r *request) change(name, summary string, f func(*teamdb.Store) error) error {
	return r.record(&team.Event{Organization: r.org.ID, Actor: r.user.Email, Action: name, Summary: summary}, f)
}

// record is change for an event that f completes. f is nil for a change that was made elsewhere.
func (r *request) record(event *team.Event, f func(*teamdb.Store) error) error {
	if f == nil {
		f = func(*teamdb.Store) error { return nil }
	}
	return r.commit(r.ctx, event, f)
}

// commit stores a change, and has this process's gateways follow it at once.
func (c *console) commit(ctx context.Context, event *team.Event, f func(*teamdb.Store) error) error {
	if err := c.teams.Change(ctx, event, f); err != nil {
		return err
	}
	_ = c.Hub.Sync(ctx) // failing that it catches up, or stops accepting tokens, within a second
	return nil
}

func (r *request) body() ([]byte, error) {
	data, err := io.ReadAll(r.Request().Body)
	if err != nil {
		return nil, unreadable(err)
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, unreadable(err)
	}
	return data, nil
}

func unreadable(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return echo.NewHTTPError(http.StatusRequestEntityTooLarge, fmt.Sprintf("The request is larger than the limit of %d KiB.", tooLarge.Limit>>10))
	}
	return echo.NewHTTPError(http.StatusBadRequest, "The request cannot be read: "+strings.TrimPrefix(err.Error(), "json: ")+".")
}

// decode fills a struct from the JSON body, or from the form by the same names.
func (r *request) decode(in any) error {
	if !r.json {
		return decodeForm(r.Request().PostForm, reflect.ValueOf(in).Elem())
	}
	data, err := r.body()
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return err
	}
	if err := json.Unmarshal(data, in, json.RejectUnknownMembers(true)); err != nil {
		return decodeError(data, err)
	}
	return nil
}

// decodeError says why a body is not an action's input, in the terms of JSON and not those of Go.
func decodeError(data []byte, err error) error {
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok || wrong.JSONPointer == "" {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return unreadable(textfile.ErrorAt(data, min(int(syntax.ByteOffset), len(data)), "it must be one JSON object, with no field twice"))
		}
		return unreadable(errors.New("it must be a JSON object"))
	}
	field := plain.Clip(wrong.JSONPointer.LastToken(), 100)
	if errors.Is(err, json.ErrUnknownName) {
		return team.Invalid(field, "This action has no field %q.", field)
	}
	wanted := map[reflect.Type]string{reflect.TypeFor[bool](): "true or false", reflect.TypeFor[int](): "a whole number", reflect.TypeFor[map[string]string](): "an object"}
	return team.Invalid(field, "The field %q must be %s.", field, cmp.Or(wanted[wrong.GoType], "a string"))
}

// decodeForm reads strings, numbers and switches. A field of type url.Values gets the whole form.
// A pointer to a string stays nil if the form lacks the field; a switch that is absent is off.
func decodeForm(form url.Values, into reflect.Value) error {
	for field, value := range into.Fields() {
		if field.Anonymous {
			if err := decodeForm(form, value); err != nil {
				return err
			}
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		text := strings.ReplaceAll(form.Get(name), "\r\n", "\n")
		switch target := value.Addr().Interface().(type) {
		case *string:
			*target = text
		case **string:
			if form.Has(name) {
				*target = &text
			}
		case *bool:
			*target = text != ""
		case **bool:
			*target = new(text != "")
		case *int:
			n, err := strconv.Atoi(cmp.Or(strings.TrimSpace(text), "0"))
			if err != nil {
				return team.Invalid(name, "Give a whole number.")
			}
			*target = n
		case *url.Values:
			*target = form
		}
	}
	return nil
}
