package catalogdb

import (
	"context"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

// listOrNull is the value of a column that holds a list, or NULL for an empty one.
func listOrNull[T any](list []T) any {
	if len(list) == 0 {
		return nil
	}
	return db.JSON(&list)
}

// keepUnreadTexts gives s the earlier snapshot's texts of the kinds that it failed to read,
// so that a server does not shed a finding, or slip in a prompt, by failing once.
func (w *writer) keepUnreadTexts(ctx context.Context, s *catalog.Snapshot, earlier int64) error {
	var was catalog.Snapshot
	if err := w.tx.QueryRow(ctx, `SELECT sighting, texts FROM snapshots WHERE id = $1`, earlier).Scan(db.JSON(&was.Sighting), db.JSON(&was.Texts)); err != nil {
		return err
	}
	// Part of a list takes the place of the earlier one only where it is all that was ever read.
	for _, kind := range catalog.TextKinds() {
		ofKind := func(t catalog.Text) bool { return t.Kind == kind }
		if slices.Contains(s.TextsRead, kind) || !slices.Contains(was.TextsRead, kind) && slices.ContainsFunc(s.Texts, ofKind) {
			continue
		}
		fresh := map[string]bool{}
		for _, t := range s.Texts {
			fresh[t.Name] = fresh[t.Name] || ofKind(t)
		}
		s.Texts = slices.Clip(s.Texts)
		for _, t := range was.Texts {
			if ofKind(t) && !fresh[t.Name] && len(s.Texts) < maxKeptTexts {
				s.Texts = append(s.Texts, t)
			}
		}
		if slices.Contains(was.TextsRead, kind) {
			s.TextsRead = append(slices.Clip(s.TextsRead), kind)
		}
	}
	return nil
}

// maxKeptTexts stops a list that is always cut short, and always different, from growing at every crawl.
const maxKeptTexts = 5000

func (w *writer) storeTexts(ctx context.Context, stored, next state) error {
	same, err := sameJSON(stored.texts, next.texts)
	if err == nil && !same {
		_, err = w.tx.Exec(ctx, `UPDATE servers SET texts = $2 WHERE id = $1`, stored.id, listOrNull(next.texts))
	}
	return err
}
