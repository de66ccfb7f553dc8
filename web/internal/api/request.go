package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/internal/openapi"
	"github.com/toolward/toolward/internal/ops/budget"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/textfile"
)

const maxBody = 8 << 20

// A number is a query parameter that holds a whole number within bounds.
type number struct {
	name, description  string
	least, most, usual int
}

func (n number) read(c echo.Context) (int, error) {
	text := c.QueryParam(n.name)
	if text == "" {
		return n.usual, nil
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < n.least || value > n.most {
		return 0, badRequest.errorf("The parameter %s must be a whole number from %d to %d, not %s.", n.name, n.least, n.most, quote(text))
	}
	return value, nil
}

func (n number) parameter() openapi.Parameter {
	return openapi.Parameter{Name: n.name, In: "query", Description: n.description,
		Schema: &openapi.Schema{Type: "integer", Minimum: &n.least, Maximum: &n.most, Default: &n.usual}}
}

// A choice is a query parameter that holds one of a few words, in any letter case.
type choice[K ~string] struct {
	name, description string
	words             []K
}

// read returns the empty word if the parameter is absent.
func (o choice[K]) read(c echo.Context) (K, error) {
	text := c.QueryParam(o.name)
	if i := slices.IndexFunc(o.words, func(word K) bool { return strings.EqualFold(string(word), text) }); i >= 0 {
		return o.words[i], nil
	} else if text == "" {
		return "", nil
	}
	return "", badRequest.errorf("The parameter %s must be one of %s, not %s.", o.name, strings.Join(o.parameter().Schema.Enum, ", "), quote(text))
}

func (o choice[K]) parameter() openapi.Parameter {
	return openapi.Parameter{Name: o.name, In: "query", Description: o.description, Schema: openapi.Keywords(o.words...)}
}

// readBody returns the body once it is the request's turn to work on it.
func readBody(c echo.Context) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(c.Response(), c.Request().Body, maxBody))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge.errorf("A request's body may be %d MiB.", maxBody>>20)
	} else if err != nil {
		return nil, badRequest.errorf("The body broke off.")
	}
	return body, budget.Reserve(c.Request().Context(), int64(len(body)))
}

// readJSON reads a body of JSON, whatever its declared type. A misspelt member is refused, not ignored.
func readJSON[T any](c echo.Context, example string) (value T, err error) {
	body, err := readBody(c)
	if err != nil {
		return value, err
	}
	if err := jsonv2.UnmarshalRead(textfile.NewReader(bytes.NewReader(body)), &value, jsonv2.RejectUnknownMembers(true)); err != nil {
		place := "It is not valid JSON"
		if misfit, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
			place = "It does not fit at " + strconv.Quote(plain.Clip("/"+strings.TrimPrefix(string(misfit.JSONPointer), "/"), 100))
		}
		return value, badRequest.errorf("The body must be like %s. %s.", example, place)
	}
	return value, nil
}
