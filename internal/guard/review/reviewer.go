package review

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

const (
	// MaxRecords is how many definitions are remembered for one server. Past it, a new name is judged as on first sight each time.
	MaxRecords = 50_000
	// recheckPeriod is how soon a client is told of an acceptance. A call or a list sees it at once.
	recheckPeriod = 2 * time.Second
	storeTimeout  = 10 * time.Second
)

// A Record is a definition that a gateway has seen.
type Record struct {
	ID           string `json:"id"`
	Organization string `json:"organization,omitempty"`
	Server       string `json:"server"`
	Definition
	// Objection says why it is withheld. It is empty for one that was accepted, by a person or on first sight.
	Objection string `json:"objection,omitempty"`
	// Was is the accepted definition that a withheld one replaces, if there is one.
	Was  *Definition `json:"was,omitempty"`
	Seen time.Time   `json:"seen"`
}

// Findings returns the signs that the definition is hostile.
func (r Record) Findings() []catalog.Finding { return r.assess().Findings }

// Diff shows how the definition differs from the accepted one, in unified form.
func (r Record) Diff() string {
	lines := func(d *Definition) string {
		var text bytes.Buffer
		if d == nil || json.Indent(&text, d.Raw, "", "  ") != nil {
			return ""
		}
		return text.String() + "\n"
	}
	return udiff.Unified("accepted", "withheld", lines(r.Was), lines(&r.Definition))
}

// A Store remembers definitions. It is safe for concurrent use.
type Store interface {
	// Definitions returns all the records of one server.
	Definitions(ctx context.Context, organization, server string) ([]Record, error)
	// NoteDefinitions stores the records that are new. A withheld one replaces any other withheld one of its name.
	NoteDefinitions(ctx context.Context, records []Record) error
}

// A Reviewer decides which of one server's definitions are withheld. It is safe for concurrent use.
type Reviewer struct {
	Store                Store
	Organization, Server string
	// Accepted, if set, returns the definitions that were accepted elsewhere, as by writing a policy for them.
	Accepted func(context.Context) ([]Definition, error)
	// Advice tells a person how to see and accept what is withheld, in a sentence.
	Advice string
	Log    *slog.Logger

	mu       sync.Mutex
	passed   map[catalog.Digest]bool
	withheld map[subject]Definition
}

// Withheld returns, by digest, what to tell the agent about each of the definitions that it must not be shown.
// A definition that cannot be checked is withheld. A nil Reviewer withholds nothing.
func (r *Reviewer) Withheld(definitions ...Definition) map[catalog.Digest]string {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var open []Definition
	for _, d := range definitions {
		if !r.passed[d.Digest] {
			open = append(open, d)
		}
	}
	if len(open) == 0 {
		return nil
	}
	if r.passed == nil || len(r.passed) > MaxRecords || len(r.withheld) > MaxRecords {
		r.passed, r.withheld = map[catalog.Digest]bool{}, map[subject]Definition{}
	}
	objections, err := r.examine(open)
	if err != nil {
		r.Log.Error("definitions are withheld, because they cannot be compared with the accepted ones", "error", err)
	}
	messages := map[catalog.Digest]string{}
	for _, d := range open {
		label := plain.Clip(d.Label(), 200)
		switch why := objections[d.Digest]; {
		case err != nil:
			messages[d.Digest] = fmt.Sprintf("the %s could not be compared with the accepted one. Try again later.", label)
		case why != "":
			messages[d.Digest] = fmt.Sprintf("the %s is withheld, because %s. Tell the person: %s", label, why, r.Advice)
			if r.withheld[d.subject()].Digest != d.Digest {
				r.Log.Warn("a definition is withheld from the agent. "+r.Advice, "definition", plain.Line(label), "reason", why)
			}
		default:
			r.passed[d.Digest] = true
			continue
		}
		r.withheld[d.subject()] = d
	}
	return messages
}

// examine returns the objections to definitions, and records those that are withheld or are the first of their name.
func (r *Reviewer) examine(definitions []Definition) (map[catalog.Digest]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	records, err := r.Store.Definitions(ctx, r.Organization, r.Server)
	var elsewhere []Definition
	if err == nil && r.Accepted != nil {
		elsewhere, err = r.Accepted(ctx)
	}
	if err != nil {
		return nil, err
	}
	accepted, listed := map[subject][]Definition{}, map[catalog.Digest]bool{} // listed as withheld
	for _, d := range elsewhere {
		accepted[d.subject()] = append(accepted[d.subject()], d)
	}
	for _, record := range records {
		if listed[record.Digest] = record.Objection != ""; record.Objection == "" {
			accepted[record.subject()] = append(accepted[record.subject()], record.Definition)
		}
	}
	objections := map[catalog.Digest]string{}
	var fresh []Record
	for _, d := range definitions {
		earlier := accepted[d.subject()]
		record := r.record(d, earlier)
		objections[d.Digest] = record.Objection
		// Resources come and go by the thousand, so a harmless one is not remembered.
		first := len(earlier) == 0 && d.Kind != Kind(catalog.Resource)
		withheld := record.Objection != ""
		if (withheld != listed[d.Digest] || first && !withheld) && len(records)+len(fresh) < MaxRecords {
			fresh = append(fresh, record)
		}
	}
	if len(fresh) > 0 {
		err = r.Store.NoteDefinitions(ctx, fresh)
	}
	return objections, err
}

func (r *Reviewer) record(d Definition, earlier []Definition) Record {
	sum := sha256.Sum256([]byte(r.Server + "\x00" + string(d.Digest)))
	record := Record{ID: hex.EncodeToString(sum[:6]), Organization: r.Organization, Server: r.Server, Definition: d, Seen: time.Now()}
	if record.Objection = Objection(d, earlier); record.Objection != "" && len(earlier) > 0 {
		record.Was = &earlier[len(earlier)-1]
	}
	return record
}

// Watch calls released whenever a definition that was withheld no longer is, until ctx ends.
func (r *Reviewer) Watch(ctx context.Context, released func()) {
	ticks := time.NewTicker(recheckPeriod)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		r.mu.Lock()
		waiting := slices.Collect(maps.Values(r.withheld))
		r.mu.Unlock()
		if len(r.Withheld(waiting...)) < len(waiting) {
			r.mu.Lock()
			maps.DeleteFunc(r.withheld, func(_ subject, d Definition) bool { return r.passed[d.Digest] })
			r.mu.Unlock()
			released()
		}
	}
}
