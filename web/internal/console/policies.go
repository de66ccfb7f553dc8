package console

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/ops/budget"
	"github.com/toolward/toolward/internal/team"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
	screens "github.com/toolward/toolward/templates/console"
)

const (
	maxPolicy       = 2 << 20
	maxNote         = 300 // characters
	versionsPerPage = 20
	// anyBase stands for whichever version is the latest.
	anyBase = -1
)

func listPolicies(r *request) (out screens.PolicyList, err error) {
	if out.Reach, err = r.reach(r.teams); err != nil {
		return out, err
	}
	out.Policies, err = r.teams.Policies(r.ctx, r.server.ID)
	return out, err
}

func loadPolicy(text string) (*policy.Policy, error) {
	if len(text) > maxPolicy {
		return nil, team.Invalid("text", "A policy may be at most %d MiB.", maxPolicy>>20)
	}
	p, err := policy.Load([]byte(text))
	if err != nil {
		return nil, team.InvalidBecause("text", err)
	}
	return p, nil
}

// store saves a text as the version after base. Saving the latest text changes nothing.
func (r *request) store(name, text, note string, base int) (team.Version, error) {
	v := team.Version{Text: text, Author: r.user.Email, Note: plain.Clip(strings.TrimSpace(note), maxNote)}
	var err error
	if v.Policy, err = team.ParseHandle("name", name); err != nil {
		return v, err
	}
	if _, err := loadPolicy(text); err != nil {
		return v, err
	}
	r.next = r.fill(policiesPage) + "/" + v.Policy + "?done=saved"
	latest, err := r.teams.Policy(r.ctx, r.server.ID, v.Policy, 0)
	if err != nil && !errors.Is(err, db.ErrNotFound) || latest.Text == text {
		return latest, err
	}
	v.Number = base + 1
	if base == anyBase {
		v.Number = latest.Number + 1
	}
	summary := fmt.Sprintf("Saved version %d of the policy %s of %s. %s", v.Number, v.Policy, r.server.Name, v.Note)
	err = r.change("policy.save", strings.TrimSpace(summary), func(t *teamdb.Store) error { return t.AddVersion(r.ctx, r.server.ID, &v) })
	if !errors.Is(err, team.ErrStale) {
		return v, err
	}
	if latest, err = r.teams.Policy(r.ctx, r.server.ID, v.Policy, 0); err != nil {
		return v, conflict("Nothing was saved: this policy has been deleted.")
	}
	return v, conflict(fmt.Sprintf("Nothing was saved: %s has saved version %d of %s, and this edit did not start from it.", latest.Author, latest.Number, v.Policy))
}

func savePolicy(r *request, in edit) (team.Version, error) {
	if utf8.RuneCountInString(strings.TrimSpace(in.Note)) > maxNote && !r.json {
		return team.Version{}, team.Invalid("note", "A note may be at most %d characters.", maxNote)
	}
	tools, err := r.toolsInTurn()
	if err != nil {
		return team.Version{}, err
	}
	text, err := r.apply(in, tools.Live)
	if err != nil {
		return team.Version{}, err
	}
	return r.store(in.Name, text, in.Note, max(in.Base, 0))
}

func showHistory(r *request) (out screens.PolicyHistory, err error) {
	latest, err := r.teams.Policy(r.ctx, r.server.ID, r.Param("policy"), 0)
	if err != nil {
		return out, err
	}
	if out.Reach, err = r.reach(r.teams); err != nil {
		return out, err
	}
	if err := budget.Reserve(r.ctx, int64(len(latest.Text))*versionsPerPage); err != nil {
		return out, err
	}
	versions, err := r.teams.Versions(r.ctx, r.server.ID, latest.Policy, int(r.number("from")), versionsPerPage+1)
	out.Version = latest
	for i, v := range versions[:min(len(versions), versionsPerPage)] {
		var before string
		if i+1 < len(versions) {
			before = versions[i+1].Text
		}
		out.Versions = append(out.Versions, screens.Revision{Version: v, Diff: team.Diff(before, v.Text)})
	}
	if len(versions) > versionsPerPage {
		out.Older = versions[versionsPerPage].Number
	}
	return out, err
}

func downloadPolicy(r *request) error {
	number := r.number("version")
	if number > math.MaxInt32 || number == 0 && r.QueryParam("version") != "" {
		return team.Invalid("version", "Give a version's number, or none for the latest.")
	}
	v, err := r.teams.Policy(r.ctx, r.server.ID, r.Param("policy"), int(number))
	if err != nil {
		return err
	}
	r.Response().Header().Set("ETag", `"`+strconv.Itoa(v.Number)+`"`)
	r.Response().Header().Set("Content-Disposition", `attachment; filename="policy.json"`)
	return r.JSONBlob(http.StatusOK, []byte(v.Text))
}

// uploadPolicy takes a policy file as it is. If-Match names the version that it replaces, or is *.
func uploadPolicy(r *request) error {
	text, err := r.body()
	if err != nil {
		return err
	}
	base := 0
	tag := strings.TrimPrefix(r.Request().Header.Get("If-Match"), "W/") // a proxy that compresses weakens the ETag
	if match := strings.Trim(tag, `" `); match == "*" {
		base = anyBase
	} else if match != "" {
		if base, err = strconv.Atoi(match); err != nil || base < 0 {
			return echo.NewHTTPError(http.StatusBadRequest, "If-Match must be a version's number, or *.")
		}
	}
	v, err := r.store(r.Param("policy"), strings.ReplaceAll(string(text), "\r\n", "\n"), r.QueryParam("note"), base)
	if err != nil {
		return err
	}
	return r.answer(v)
}

// rollBack saves an old version's text as a new version, so that the history stays whole.
func rollBack(r *request, in struct {
	Version int `json:"version"`
	Base    int `json:"base"`
},
) (team.Version, error) {
	if in.Version < 1 {
		return team.Version{}, team.Invalid("version", "Name the version to go back to.")
	}
	old, err := r.teams.Policy(r.ctx, r.server.ID, r.Param("policy"), in.Version)
	if errors.Is(err, db.ErrNotFound) {
		return old, team.Invalid("version", "The policy %q has no version %d.", r.Param("policy"), in.Version)
	} else if err != nil {
		return old, err
	}
	return r.store(old.Policy, old.Text, fmt.Sprintf("Rolled back to version %d", old.Number), max(in.Base, 0))
}

func deletePolicy(r *request, _ none) (none, error) {
	name := r.Param("policy")
	r.next = r.fill(policiesPage)
	return none{}, r.change("policy.delete", "Deleted the policy "+name+" of "+r.server.Name+".", func(t *teamdb.Store) error {
		grants, err := r.reach(t)
		if err != nil {
			return err
		}
		for _, g := range grants {
			if g.Policy == name && g.Group != "" {
				return conflict("The group " + g.Group + " uses this policy. Give it another, or take the server from it, first.")
			} else if g.Policy == name {
				return conflict("The grant " + g.Name + " uses this policy. Give it another, or revoke it, first.")
			}
		}
		return t.DeletePolicy(r.ctx, r.server.ID, name)
	})
}
