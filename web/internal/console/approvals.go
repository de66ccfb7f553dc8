package console

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/text/plain"
	screens "github.com/toolward/toolward/templates/console"
)

func inbox(r *request) (screens.Queue, error) {
	pending, err := r.state.Pending(r.ctx, r.org.ID)
	out := screens.Queue{Total: len(pending), Webhook: r.org.Webhook != "", OthersApprove: r.org.OthersApprove}
	out.Offset = max(len(pending)-1, 0) / screens.ApprovalsPerPage * screens.ApprovalsPerPage // the last page, for one that has emptied
	if offset := r.number("offset"); offset < int64(len(pending)) {
		out.Offset = int(offset)
	}
	end := min(len(pending), out.Offset+screens.ApprovalsPerPage)
	if end < len(pending) {
		out.Next = end
	}
	tools := map[string]team.Tools{}
	for _, a := range pending[out.Offset:end] {
		if _, read := tools[a.Server]; !read {
			tools[a.Server] = r.Hub.ToolsOf(r.ctx, r.org.ID, a.Server)
		}
		waiting := screens.Waiting{Approval: a, Risk: catalog.RiskUnknown, Category: catalog.Other, MayApprove: r.mayApprove(a)}
		if strings.Contains(a.Agent, "@") {
			waiting.Caller = a.Agent
		}
		if tool, ok := tools[a.Server].Definition(a.Tool, catalog.Digest(a.ToolDigest)); ok {
			assessment := classify.Tool(tool)
			waiting.Risk, waiting.Category, waiting.Description = assessment.Risk, assessment.Category, tool.Description
		}
		out.Approvals = append(out.Approvals, waiting)
	}
	return out, err
}

func answerApproval(r *request, in struct {
	Decision string `json:"decision"`
	Note     string `json:"note"`
},
) (audit.Answer, error) {
	status, ok := map[string]audit.Status{"approve": audit.Approved, "deny": audit.Refused}[in.Decision]
	answer := audit.Answer{Status: status, By: r.user.Email, Note: plain.Clip(strings.TrimSpace(in.Note), 500)}
	if asked, err := r.state.Approval(r.ctx, r.org.ID, r.Param("id")); err != nil {
		return answer, err
	} else if !ok {
		return answer, team.Invalid("", "The decision must be approve or deny.")
	} else if status == audit.Approved && !r.mayApprove(asked) {
		return answer, errOwnCall
	}
	a, err := r.state.Deliver(r.ctx, r.org.ID, r.Param("id"), answer) // the call's audit record names the approver
	back := url.Values{}
	if r.number("offset") > 0 {
		back.Set("offset", r.QueryParam("offset"))
	}
	switch {
	case errors.Is(err, audit.ErrNotPending):
		err = conflict("That call is no longer waiting: it was answered, was withdrawn or has expired.")
	case errors.Is(err, ledgerdb.ErrGatewayGone):
		err = conflict("That call's gateway has stopped, so the call did not run and will not. The log records it as denied.")
	case a.Attempt == "" && status == audit.Approved:
		back.Set("done", "retry")
	}
	r.next = strings.TrimSuffix(r.fill(approvalsPage)+"?"+back.Encode(), "?")
	return answer, err
}

// setWebhook replaces the webhook, or with an empty URL removes it.
func setWebhook(r *request, in struct {
	URL *string `json:"url"`
},
) (_ none, err error) {
	if in.URL == nil {
		return none{}, team.Invalid("url", "Give the url, or an empty one to remove the webhook.")
	}
	var sealed string
	summary := "Removed the webhook for approvals."
	if strings.TrimSpace(*in.URL) != "" {
		address, err := hosted.ParseURL(r.Hub.Guard, "url", *in.URL)
		if err != nil {
			return none{}, err
		}
		if sealed, err = r.Hub.SealWebhook(r.org.ID, address); err != nil {
			return none{}, err
		}
		summary = fmt.Sprintf("Set a webhook for approvals, at %s.", originOf(address))
	}
	r.next = r.fill(approvalsPage) + "?done=saved"
	return none{}, r.change("webhook.set", summary, func(t *teamdb.Store) error { return t.SetWebhook(r.ctx, r.org.ID, sealed) })
}

func testWebhook(r *request, _ none) (none, error) {
	if r.org.Webhook == "" {
		return none{}, conflict("There is no webhook to test.")
	}
	if err := r.Hub.Notify(r.ctx, r.org.Organization, "This is a test. Toolward will post here when a call waits for approval."); err != nil {
		return none{}, team.InvalidBecause("", err)
	}
	r.next = r.fill(approvalsPage) + "?done=sent"
	return none{}, nil
}
