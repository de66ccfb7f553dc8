package console

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
)

// mayApprove reports whether the organization lets the user approve a call. One whose caller is unknown may be their own.
func (r *request) mayApprove(a audit.Approval) bool {
	return !r.org.OthersApprove || a.Agent != "" && a.Agent != r.user.Email
}

var errOwnCall = echo.NewHTTPError(http.StatusForbidden, "This organization requires that someone other than the caller approves. You can still deny the call.")

func setApprovers(r *request, in struct {
	OthersApprove *bool `json:"others_approve"`
},
) (none, error) {
	if in.OthersApprove == nil {
		return none{}, team.Invalid("others_approve", "Give others_approve as true or false.")
	}
	summary := "Let people approve their own calls."
	if *in.OthersApprove {
		summary = "Required that someone other than the caller approves."
	}
	r.next = r.fill(approvalsPage) + "?done=saved"
	return none{}, r.change("approvers.set", summary, func(t *teamdb.Store) error { return t.SetOthersApprove(r.ctx, r.org.ID, *in.OthersApprove) })
}
