package api

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/licence"
)

const maxWebhookURL = 2000

// A WebhookRequest asks for the change feed to be sent to an address.
type WebhookRequest struct {
	URL         string       `json:"url"`
	MinSeverity catalog.Risk `json:"min_severity,omitempty"`
	Cursor      string       `json:"cursor,omitempty"`
}

// A CreatedWebhook is a new webhook, with the secret that is shown this once.
type CreatedWebhook struct {
	licence.Webhook
	Secret string `json:"secret"`
}

// A WebhookList holds a key's webhooks.
type WebhookList struct {
	Webhooks []licence.Webhook `json:"webhooks"`
}

func (s *server) addWebhook(c echo.Context) error {
	request, err := readJSON[WebhookRequest](c, webhookExample)
	if err != nil {
		return err
	}
	if err := s.checkWebhookURL(request.URL); err != nil {
		return err
	}
	severity, err := catalog.ParseRisk(string(cmp.Or(request.MinSeverity, catalog.RiskLow)))
	if err != nil {
		return badRequest.errorf("min_severity must be low, medium, high or critical, not %s.", quote(string(request.MinSeverity)))
	}
	cursor, err := s.cursor(c, cmp.Or(request.Cursor, cursorNow))
	if err != nil {
		return err
	}
	ctx := c.Request().Context()
	if _, err := s.Catalog.Feed(ctx, catalogdb.FeedQuery{After: cursor, Exclude: s.Exclude}); err != nil { // an empty page, to try the cursor
		return cursorProblem(cursor, err)
	}
	hook := licence.NewWebhook(caller(c).ID, request.URL, severity, string(cursor), s.Now())
	if err := s.Licences.AddWebhook(ctx, hook); errors.Is(err, licence.ErrTooManyWebhooks) {
		return webhookLimit.errorf("A key may have %d webhooks.", licence.MaxWebhooks)
	} else if err != nil {
		return err
	}
	c.Response().Header().Set("Cache-Control", "no-store")
	return c.JSON(http.StatusCreated, CreatedWebhook{hook, hook.Secret})
}

// checkWebhookURL answers at once for a URL that could never work. The guard checks again at each delivery.
func (s *server) checkWebhookURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || len(text) > maxWebhookURL || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return badRequest.errorf("url must be an http or https URL of at most %d characters.", maxWebhookURL)
	}
	if err := s.Guard.CheckURL(u); err != nil {
		return badRequest.errorf("This service may not contact that URL: %v.", err)
	}
	return nil
}

func (s *server) webhooks(c echo.Context) error {
	hooks, err := s.Licences.Webhooks(c.Request().Context(), caller(c).ID)
	if err != nil {
		return err
	}
	return respond(c, WebhookList{append([]licence.Webhook{}, hooks...)})
}

func (s *server) deleteWebhook(c echo.Context) error {
	return webhookChanged(c, s.Licences.DeleteWebhook(c.Request().Context(), caller(c).ID, c.Param("id")))
}

func (s *server) resumeWebhook(c echo.Context) error {
	return webhookChanged(c, s.Licences.ResumeWebhook(c.Request().Context(), caller(c).ID, c.Param("id")))
}

func webhookChanged(c echo.Context, err error) error {
	if errors.Is(err, db.ErrNotFound) {
		return notFound.errorf("This key has no webhook %s.", quote(c.Param("id")))
	} else if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
