package site

import (
	"errors"
	"net/http"
	"net/mail"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/templates"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/ratelimit"
	"github.com/toolward/toolward/web/internal/router"
)

// The longest line and the longest message, in characters.
const (
	maxLine    = 200
	maxMessage = 5000
)

func contactForm(c echo.Context) error {
	form := pages.Contact{Topic: c.QueryParam("topic")}
	if about := c.QueryParam("about"); about != "" {
		form.Message = "About " + plain.Line(plain.Clip(about, maxLine)) + ":\n\n"
	}
	return router.Render(c, http.StatusOK, pages.ContactPage(form))
}

func (s *site) receiveMessage(c echo.Context) error {
	value := func(name string) string {
		return strings.TrimSpace(strings.ReplaceAll(c.Request().PostForm.Get(name), "\r\n", "\n"))
	}
	form := pages.Contact{
		Topic: value("topic"), Name: value("name"), Email: value("email"), Organization: value("organization"), Message: value("message"),
	}
	refuse := func(status int, why string) error {
		form.Refusal = why
		return router.Render(c, status, pages.ContactPage(form))
	}
	form.Errors = fieldErrors(form)
	if len(form.Errors) > 0 {
		return refuse(http.StatusUnprocessableEntity, "Correct the marked fields and send it again.")
	}
	message := catalogdb.Message{Topic: form.Topic, Name: form.Name, Email: form.Email, Organization: form.Organization, Body: form.Message}
	if repeat, err := s.store.HasMessage(c.Request().Context(), message); err != nil {
		return err
	} else if repeat { // which does not count toward the limit
		return c.Redirect(http.StatusSeeOther, "/contact/sent")
	}
	if s.messages.Take(ratelimit.Address(c)).Apply(c) != nil {
		return refuse(http.StatusTooManyRequests, "Several have come from your address already. Try again in an hour.")
	}
	err := s.store.AddMessage(c.Request().Context(), message)
	if errors.Is(err, catalogdb.ErrInboxFull) {
		return refuse(http.StatusServiceUnavailable, "The operator's inbox is full. Try again later.")
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, "/contact/sent")
}

// fieldErrors says what is wrong with each field of the form.
func fieldErrors(form pages.Contact) map[string]string {
	found := map[string]string{}
	if !slices.ContainsFunc(pages.Topics, func(o templates.Option) bool { return o.Value == form.Topic }) {
		found["topic"] = "Choose what your message is about."
	}
	if address, err := mail.ParseAddress(form.Email); err != nil || address.Address != form.Email {
		found["email"] = "Give an address such as you@example.com."
	}
	for _, field := range []struct {
		name, value, ifEmpty string
		longest              int
	}{
		{"name", form.Name, "Give your name.", maxLine},
		{"email", form.Email, "", maxLine},
		{"organization", form.Organization, "", maxLine},
		{"message", form.Message, "Write your message.", maxMessage},
	} {
		if length := utf8.RuneCountInString(field.value); length > field.longest {
			found[field.name] = "This is " + plain.Count(length, "character") + " long, and may be " + plain.Number(field.longest) + " at most."
		} else if length == 0 && field.ifEmpty != "" {
			found[field.name] = field.ifEmpty
		}
	}
	return found
}
