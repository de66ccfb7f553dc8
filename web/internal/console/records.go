package console

import (
	"regexp"

	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
)

// uriSecrets are the parts of a resource's URI that carry credentials: its user, and its query or fragment.
var uriSecrets = regexp.MustCompile(`(?s)(//)[^/]*@|([?#]).+`)

// readable returns a record as the member may see it. Any value in a call may be a secret, so a viewer gets none:
// not the arguments, nor their digest, against which to try guesses, nor a denial's words or a chain, which can quote them.
func (r *request) readable(record audit.Record) audit.Record {
	if r.org.Role.Includes(team.Manager) {
		return record
	}
	if record.Message != "" {
		record.Message = "Denied by the rule " + record.Rule + "."
	}
	record.Arguments, record.ArgumentsDigest, record.Chain = nil, "", ""
	record.Target = uriSecrets.ReplaceAllString(record.Target, "$1$2…")
	return record
}

// records reads the audit log for the member. Whatever is shown, or decided from a record, must come through [request.readable].
func (r *request) records(f ledgerdb.Filter) ([]audit.Record, error) {
	records, err := r.state.Records(r.ctx, f)
	for i := range records {
		records[i] = r.readable(records[i])
	}
	return records, err
}
