package hosted

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
)

const (
	maxNotifications = 64 // under way at once
	notifyAttempts   = 3
	notifyPause      = 2 * time.Second
)

// Approvals returns the store of approvals, which tells an organization's webhook of each new one.
func (h *Hub) Approvals() audit.Approvals { return notifyingApprovals{h.State, h} }

type notifyingApprovals struct {
	audit.Approvals
	hub *Hub
}

func (a notifyingApprovals) Request(ctx context.Context, approval audit.Approval) (audit.Approval, error) {
	stored, err := a.Approvals.Request(ctx, approval)
	if err != nil || stored.ID != approval.ID { // a retry joins a request that was announced already
		return stored, err
	}
	const failed = "approvers were not told of a waiting call"
	select {
	case a.hub.webhooks <- struct{}{}:
		a.hub.spawn(func() {
			defer func() { <-a.hub.webhooks }()
			a.hub.warn(failed, a.hub.announce(a.hub.life, approval), "organization", approval.Organization)
		})
	default:
		a.hub.warn(failed, errors.New("too many notifications are under way"), "organization", approval.Organization)
	}
	return stored, nil
}

// slackText keeps others' text from becoming a link, a mention or markup.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")

// announce leaves the arguments out: a chat channel is no place for them.
func (h *Hub) announce(ctx context.Context, a audit.Approval) error {
	org, err := h.teams.Organization(ctx, a.Organization)
	if err != nil || org.Webhook == "" {
		return err
	}
	risk := "unknown"
	if tool, ok := h.ToolsOf(ctx, a.Organization, a.Server).Definition(a.Tool, catalog.Digest(a.ToolDigest)); ok {
		risk = string(classify.Tool(tool).Risk)
	}
	text := fmt.Sprintf("`%s` wants to call `%s` on `%s` (%s risk). <%s/console/orgs/%s/approvals#approval-%s|Review it> before %s.",
		a.Grant, slackText.Replace(plain.Line(plain.Clip(a.Tool, 200))), a.Server, risk, h.URL, org.ID, url.PathEscape(a.ID), a.Expires.UTC().Format("15:04:05 UTC"))
	for attempt := 1; ; attempt++ {
		if err = h.Notify(ctx, org, text); err == nil || attempt == notifyAttempts {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Duration(attempt) * notifyPause):
		}
	}
}

// ToolsOf returns the tools of the server with a name. There are none if they cannot be read, which makes a risk unknown.
func (h *Hub) ToolsOf(ctx context.Context, organization, server string) (tools team.Tools) {
	if s, err := h.teams.ServerByName(ctx, organization, server); err == nil {
		tools, _ = h.teams.Tools(ctx, s.ID)
	}
	return tools
}

// SealWebhook returns what to store as an organization's webhook, whose URL is a secret.
func (h *Hub) SealWebhook(organization, address string) (string, error) {
	return h.Vault.Seal(webhookPlace(organization), address)
}

// Notify posts a message, in Slack's markup, to an organization's webhook. Its errors leave the URL out.
func (h *Hub) Notify(ctx context.Context, org team.Organization, text string) error {
	var address string
	if err := h.Vault.Open(webhookPlace(org.ID), org.Webhook, &address); err != nil {
		return err
	}
	body, err := json.Marshal(map[string]string{"text": text})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := h.client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return fmt.Errorf("the webhook could not be reached: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered with status %d", response.StatusCode)
	}
	return nil
}
