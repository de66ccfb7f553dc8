package laptop

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/gateway"
	"github.com/toolward/toolward/internal/guard/review"
)

// Definitions implements review.Store. It first copies what the console has accepted to this
// machine's records, which stand alone while the console is out of reach.
func (l *Link) Definitions(ctx context.Context, organization, server string) ([]review.Record, error) {
	for {
		records, err := l.State.Definitions(ctx, organization, server)
		if err != nil || l.offline.Load() {
			return records, err
		}
		var known []catalog.Digest
		for _, r := range records {
			if r.Objection == "" {
				known = append(known, r.Digest)
			}
		}
		var accepted []review.Definition
		err = l.post(ctx, PathAccepted, known, &accepted)
		if errors.Is(err, errUnreachable) || errors.Is(err, gateway.ErrUnauthenticated) { // a revoked grant can call nothing anyway
			return records, nil
		} else if err != nil || len(accepted) == 0 {
			return records, err
		}
		copies := make([]review.Record, len(accepted))
		for i, d := range accepted {
			copies[i] = review.Record{Organization: organization, Server: server, Definition: d, Seen: time.Now()}
		}
		if err := l.NoteDefinitions(ctx, copies); err != nil {
			return nil, err
		}
	}
}

// NoteDefinitions implements review.Store. The console is then told which texts are withheld.
func (l *Link) NoteDefinitions(ctx context.Context, records []review.Record) error {
	defer l.withheldSent.Store(false)
	return l.State.NoteDefinitions(ctx, records)
}

// sendWithheld leaves out tools, which the console learns of from their list.
func (l *Link) sendWithheld(ctx context.Context) error {
	if l.withheldSent.Swap(true) {
		return nil
	}
	records, err := l.State.Definitions(ctx, l.reviewer.Organization, l.reviewer.Server)
	records = slices.DeleteFunc(records, func(r review.Record) bool { return r.Objection == "" || r.Kind == review.KindTool })
	for batch := range slices.Chunk(records, MaxBatch) {
		err = errors.Join(err, l.post(ctx, PathWithheld, batch, nil))
	}
	if errors.Is(err, errUnreachable) || ctx.Err() != nil {
		l.withheldSent.Store(false)
	}
	return err
}
