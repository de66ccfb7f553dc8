package console

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/toolward/toolward/db/ledgerdb"
	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/templates"
	screens "github.com/toolward/toolward/templates/console"
)

const (
	recordsPerPage = 100
	// recordsForChoices is how many of the newest records supply the filters' choices.
	recordsForChoices = 20_000
)

func (r *request) filter() (f ledgerdb.Filter, err error) {
	get := func(name string) string { return strings.TrimSpace(r.QueryParam(name)) }
	f = ledgerdb.Filter{Organization: r.org.ID, Server: get("server"), Grant: get("grant"), Tool: get("tool"), Decision: audit.Verdict(get("decision"))}
	if f.Decision != "" && f.Decision != audit.Allowed && f.Decision != audit.Denied {
		return f, team.Invalid("decision", "The decision must be allow or deny.")
	}
	if f.Grants, err = r.addressesIn(get("group")); err != nil {
		return f, err
	}
	if f.Since, err = r.parseMoment("since", get("since"), 0); err != nil {
		return f, err
	}
	if name := get("period"); name != "" {
		period, ok := periods[name]
		if !ok {
			return f, errPeriod
		}
		if start := r.now().Add(-time.Duration(period.steps) * period.step); start.After(f.Since) {
			f.Since = start
		}
	}
	f.Until, err = r.parseMoment("until", get("until"), 1)
	return f, err
}

// parseMoment reads a time, or a date in the reader's time zone to which it adds days.
func (r *request) parseMoment(field, text string, days int) (time.Time, error) {
	if day, err := time.ParseInLocation(time.DateOnly, text, templates.Zone(r.ctx)); err == nil {
		return day.AddDate(0, 0, days), nil
	}
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil && text != "" {
		return moment, team.Invalid(field, "Give %s as a date such as 2030-12-31, or as an RFC 3339 time.", field)
	}
	return moment, nil
}

func showLog(r *request) (out screens.Calls, err error) {
	f, err := r.filter()
	if err != nil {
		return out, err
	}
	f.Before, f.NewestFirst, f.Limit = r.number("before"), true, recordsPerPage
	out.Query = r.QueryParams()
	if out.Records, err = r.records(f); len(out.Records) == recordsPerPage {
		out.Before = out.Records[recordsPerPage-1].ID
	}
	if err != nil || r.json {
		return out, err
	}
	return out, r.addChoices(&out, f)
}

// addChoices offers the organization's servers and groups, and the names that occur in the log for the chosen server and time.
func (r *request) addChoices(out *screens.Calls, f ledgerdb.Filter) error {
	servers, serversErr := r.teams.Servers(r.ctx, r.org.ID)
	for _, s := range servers {
		out.Servers = append(out.Servers, s.Name)
	}
	groups, groupsErr := r.teams.Groups(r.ctx, r.org.ID)
	for _, g := range groups {
		out.Groups = append(out.Groups, g.Name)
	}
	seen, err := r.state.RecentNames(r.ctx, ledgerdb.Filter{Organization: f.Organization, Server: f.Server, Since: f.Since, Until: f.Until, Limit: recordsForChoices})
	for _, names := range seen {
		out.Servers, out.Grants, out.Tools = append(out.Servers, names.Server), append(out.Grants, names.Grant), append(out.Tools, names.Tool)
	}
	return cmp.Or(serversErr, groupsErr, err)
}

// export streams every record that the filter selects. If it fails part way it breaks the
// connection, so that half a log is never taken for the whole.
func (r *request) export(name, mediaType string, begin func() error, write func(audit.Record) error) error {
	f, err := r.filter()
	if err != nil {
		return err
	}
	r.Response().Header().Set("Content-Type", mediaType)
	r.Response().Header().Set("Content-Disposition", `attachment; filename="`+r.org.ID+"-"+name+`"`)
	if err = begin(); err == nil {
		_, err = r.state.EachRecord(r.ctx, f, func(record audit.Record) error { return write(r.readable(record)) })
	}
	if err != nil && r.Response().Committed {
		r.log.Warn("an export of the log broke off", "error", err)
		panic(http.ErrAbortHandler)
	}
	return err
}

func exportLines(r *request) error {
	lines := json.NewEncoder(r.Response())
	return r.export("log.jsonl", "application/x-ndjson", func() error { return nil }, func(record audit.Record) error { return lines.Encode(record) })
}

func exportCSV(r *request) error {
	table := csv.NewWriter(r.Response())
	err := r.export("log.csv", "text/csv; charset=utf-8", func() error {
		return table.Write([]string{"time", "server", "grant", "method", "tool", "target", "decision", "observed", "rule", "message", "approver", "outcome", "latency_us", "argument_names", "arguments", "effects", "chain"})
	}, func(c audit.Record) error {
		row := []string{
			c.Time.Format(time.RFC3339Nano), c.Server, c.Grant, c.Method, c.Tool, c.Target, string(c.Decision), strconv.FormatBool(c.Observed), c.Rule,
			c.Message, c.Approver, string(c.Outcome), strconv.FormatInt(c.Latency, 10), strings.Join(c.ArgumentNames, " "), string(c.Arguments), c.EffectNames(), c.Chain,
		}
		for i := range row {
			row[i] = plain.Cell(row[i])
		}
		return table.Write(row)
	})
	if err != nil {
		return err
	}
	table.Flush()
	return table.Error()
}
