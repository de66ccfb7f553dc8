package ledgerdb

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/audit"
)

const auditColumns = `id, time, organization, server, grant_name, session, method, tool, target, decision, rule, message,
	observed, approver, policy_digest, tool_digest, argument_names, arguments_digest, arguments, outcome, latency, effects, chain`

// A Filter selects audit records. Its zero value selects all those of standalone gateways.
type Filter struct {
	Organization     string
	AllOrganizations bool

	Server, Grant, Tool string
	Grants              []string // if not nil, the grant is one of these
	Decision            audit.Verdict
	Since, Until        time.Time // Since is included, Until is not
	After, Before       int64     // ids, for paging; neither is included

	NewestFirst bool
	Limit       int // zero is no limit
}

// where returns the filter's conditions on the audit table, and their arguments.
func (f Filter) where() (string, []any) {
	conditions, args := []string{"id > $1"}, []any{f.After}
	add := func(applies bool, condition string, value any) {
		if applies {
			args = append(args, value)
			conditions = append(conditions, fmt.Sprintf("%s $%d", condition, len(args)))
		}
	}
	if !f.Since.IsZero() {
		args[0] = max(f.After, f.Since.UnixMicro()-1)
	}
	add(!f.AllOrganizations, "organization =", f.Organization)
	add(f.Server != "", "server =", db.Text(f.Server))
	add(f.Grant != "", "grant_name =", db.Text(f.Grant))
	add(f.Tool != "", "tool =", db.Text(f.Tool))
	add(f.Decision != "", "decision =", db.Text(string(f.Decision)))
	add(!f.Since.IsZero(), "time >=", f.Since.UnixMicro())
	add(!f.Until.IsZero(), "time <", f.Until.UnixMicro())
	add(f.Before != 0, "id <", f.Before)
	if f.Grants != nil {
		var marks string
		marks, args = db.In(f.Grants, args...)
		conditions = append(conditions, "grant_name IN ("+marks+")")
	}
	return strings.Join(conditions, " AND "), args
}

// Records returns the audit records that match, oldest first unless the filter says otherwise.
func (s *Ledger) Records(ctx context.Context, f Filter) ([]audit.Record, error) {
	f, err := s.withinHorizon(ctx, f)
	if err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	where, args := f.where()
	query := "SELECT " + auditColumns + " FROM audit WHERE " + where + " ORDER BY id"
	if f.NewestFirst {
		query += " DESC"
	}
	if f.Limit > 0 {
		query += fmt.Sprintf(" LIMIT %d", f.Limit)
	}
	records, err := db.Collect(ctx, s.db, scanRecord, query, args...)
	if err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	return records, nil
}

// EachRecord calls visit for every record that matches, oldest first, in constant memory. It ignores
// the filter's order and limit, and returns the id to go on after.
func (s *Ledger) EachRecord(ctx context.Context, f Filter, visit func(audit.Record) error) (last int64, err error) {
	f.NewestFirst, f.Limit = false, 1000
	for {
		page, err := s.Records(ctx, f)
		for _, r := range page {
			if err := visit(r); err != nil {
				return f.After, err
			}
			f.After = r.ID
		}
		if err != nil || len(page) < f.Limit {
			return f.After, err
		}
	}
}

func scanRecord(row db.Scanner) (r audit.Record, err error) {
	var at int64
	var names, arguments, effects string
	err = row.Scan(&r.ID, &at, &r.Organization, &r.Server, &r.Grant, &r.Session, &r.Method, &r.Tool, &r.Target, &r.Decision, &r.Rule, &r.Message,
		&r.Observed, &r.Approver, &r.Policy, &r.ToolDigest, &names, &r.ArgumentsDigest, &arguments, &r.Outcome, &r.Latency, &effects, &r.Chain)
	if r.Time = fromMicros(at); arguments != "" {
		r.Arguments = json.RawMessage(arguments)
	}
	if err == nil && names != "" {
		err = json.Unmarshal([]byte(names), &r.ArgumentNames)
	}
	if err == nil && effects != "" {
		err = json.Unmarshal([]byte(effects), &r.Effects)
	}
	return r, err
}
