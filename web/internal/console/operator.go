package console

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/team"
	screens "github.com/toolward/toolward/templates/console"
)

const (
	maxProblems = 50 // shown of one crawl
	maxCrawls   = 30
	maxReason   = 500 // characters
)

func listKeys(r *request) ([]licence.Usage, error) {
	keys, err := r.state.Licences().Keys(r.ctx)
	usages := make([]licence.Usage, len(keys))
	for i := 0; i < len(keys) && err == nil; i++ {
		usages[i], err = r.state.Licences().Usage(r.ctx, keys[i], licence.MonthOf(r.now()))
	}
	return usages, err
}

func issueKey(r *request, in struct {
	Name    string `json:"name"`
	Plan    string `json:"plan"`
	Expires string `json:"expires"`
},
) (out screens.NewSecret, err error) {
	plan, err := licence.FindPlan(cmp.Or(in.Plan, licence.Plans()[0].Name))
	if err != nil {
		return out, team.InvalidBecause("plan", err)
	}
	terms := plan.Terms(strings.TrimSpace(in.Name))
	if terms.Expires, err = team.ParseExpiry(cmp.Or(in.Expires, "never"), r.now()); err != nil {
		return out, err
	}
	if err := terms.Validate(); err != nil {
		return out, team.InvalidBecause("name", err)
	}
	key, secret, err := r.state.Licences().Issue(r.ctx, terms, r.now())
	if err != nil {
		return out, err
	}
	out = screens.NewSecret{ID: key.ID, Token: secret, Title: "Licence key for " + key.Name, Advice: "The licensee sends it as Authorization: Bearer."}
	return out, r.change("key.issue", fmt.Sprintf("Issued the licence key %s to %s, on the plan %s.", key.ID, key.Name, key.Plan), nil)
}

func revokeKey(r *request, _ none) (none, error) {
	if err := r.state.Licences().Revoke(r.ctx, r.Param("id"), r.now()); err != nil {
		return none{}, err
	}
	return none{}, r.change("key.revoke", "Revoked the licence key "+r.Param("id")+".", nil)
}

func listMessages(r *request) ([]catalogdb.Message, error) {
	return r.Catalog.Messages(r.ctx, r.number("before"), screens.MessagesPerPage)
}

func messageView(m catalogdb.Message) screens.Message { return screens.Message(m) }

func deleteMessage(r *request, _ none) (none, error) {
	id, _ := strconv.ParseInt(r.Param("id"), 10, 64) // no message has the id 0
	if err := r.Catalog.DeleteMessage(r.ctx, id); err != nil {
		return none{}, err
	}
	return none{}, r.change("message.delete", fmt.Sprintf("Deleted the contact message %d.", id), nil)
}

func listOverrides(r *request) ([]catalogdb.StoredOverride, error) { return r.Catalog.Overrides(r.ctx) }

func overrideView(o catalogdb.StoredOverride) screens.Override { return screens.Override(o) }

type override struct {
	Server   string `json:"server"`
	Tool     string `json:"tool"`
	Category string `json:"category"`
	Reason   string `json:"reason"`
}

func setOverride(r *request, in override) (none, error) {
	server, err := r.Catalog.Lookup(r.ctx, strings.TrimSpace(in.Server))
	if err != nil {
		return none{}, team.Invalid("server", "No one server matches: %v.", err)
	}
	category, err := catalog.ParseCategory(in.Category)
	if err != nil {
		return none{}, team.InvalidBecause("category", err)
	}
	in.Reason = strings.TrimSpace(in.Reason)
	if in.Reason == "" || utf8.RuneCountInString(in.Reason) > maxReason {
		return none{}, team.Invalid("reason", "Give a reason of up to %d characters. The tool's page shows it.", maxReason)
	}
	if err := r.Catalog.SetOverride(r.ctx, server.Slug, strings.TrimSpace(in.Tool), category, in.Reason); errors.Is(err, db.ErrNotFound) {
		return none{}, team.Invalid("tool", "%s has no tool with this name.", server.Slug)
	} else if err != nil {
		return none{}, err
	}
	return none{}, r.change("override.set", fmt.Sprintf("Set the category of %s on %s to %s.", in.Tool, server.Slug, category), nil)
}

func clearOverride(r *request, in override) (none, error) {
	if err := r.Catalog.ClearOverride(r.ctx, in.Server, in.Tool); err != nil {
		return none{}, team.InvalidBecause("", err)
	}
	return none{}, r.change("override.clear", fmt.Sprintf("Cleared the override of %s on %s.", in.Tool, in.Server), nil)
}

// A crawl is a run with what went wrong in it.
type crawl struct {
	crawldb.Run
	Summary string            `json:"summary"`
	Details []crawldb.Problem `json:"details"`
}

func listCrawls(r *request) ([]crawl, error) {
	desk := crawler.NewDesk(r.Catalog)
	runs, err := desk.Runs(r.ctx, maxCrawls)
	crawls := make([]crawl, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		crawls[i] = crawl{Run: runs[i], Summary: crawler.Outcomes(runs[i])}
		if runs[i].Problems > 0 {
			crawls[i].Details, err = desk.Problems(r.ctx, runs[i].ID)
		}
	}
	return crawls, err
}

func crawlView(c crawl) screens.Crawl {
	view := screens.Crawl{Started: c.Started, Sources: c.Sources, State: string(c.State), Summary: c.Summary, Tasks: c.Tasks, TasksDone: c.TasksDone, Problems: c.Problems}
	for _, problem := range c.Details[:min(len(c.Details), maxProblems)] {
		view.Details = append(view.Details, problem.Message)
	}
	return view
}

func requestCrawl(r *request, in struct {
	Source string `json:"source"`
},
) (crawldb.Run, error) {
	run, err := crawler.NewDesk(r.Catalog).RequestSource(r.ctx, strings.TrimSpace(in.Source))
	if errors.Is(err, crawler.ErrBadRequest) || errors.Is(err, crawler.ErrBusy) {
		return run, team.InvalidBecause("source", err)
	} else if err != nil {
		return run, err
	}
	return run, r.change("crawl.request", "Asked for a crawl of "+run.Sources+".", nil)
}

// viewing lets a screen show a store's rows, which scripts get as they are.
func viewing[Row, View any](view func(Row) View, screen func(screens.Frame, []View) templ.Component) func(screens.Frame, []Row) templ.Component {
	return func(f screens.Frame, rows []Row) templ.Component {
		views := make([]View, len(rows))
		for i, row := range rows {
			views[i] = view(row)
		}
		return screen(f, views)
	}
}
