package catalogdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
)

// candidatesWeighed is how many of a step's entries are read in order to filter and reorder them.
const candidatesWeighed = 200

// A finder takes the steps of one query. What it finds, and in which order, is the same on both databases.
type finder struct {
	tx       *db.Tx
	found    []int64
	seen     map[int64]bool
	matched  bool // the words of a step that is no last resort match something, whatever the filter
	counting bool
	spent    map[string]bool        // the steps that have given all that they find
	heads    map[string][]candidate // the first entries that some words match, without a filter
}

// newFinder returns a finder that counts these ids as the best.
func newFinder(tx *db.Tx, first []int64) *finder {
	f := &finder{tx: tx, seen: map[int64]bool{}, spent: map[string]bool{}, heads: map[string][]candidate{}}
	f.add(first)
	return f
}

func (f *finder) add(ids []int64) {
	for _, id := range ids {
		if !f.seen[id] {
			f.seen[id], f.found = true, append(f.found, id)
		}
	}
}

// find returns the ids of one page.
func (f *finder) find(ctx context.Context, q search.Query, kind search.Kind) (page search.Page[int64], err error) {
	offset, limit := max(q.Offset, 0), min(max(q.Limit, 1), search.MaxLimit)
	if offset > search.MaxOffset {
		return page, nil
	}
	steps := q.Steps(kind)
	sorted := steps
	f.counting = q.Count
	if kind == search.Servers {
		sorted = q.Sorted(steps)
	}
	if strings.TrimSpace(q.Text) == "" && len(sorted) == 1 { // a plain list, whose earlier pages need not be read
		page.Hits, err = matchRows(ctx, f.tx, slices.Concat(sorted[0].Words, sorted[0].Filter), offset, limit+1)
	} else {
		err = f.gather(ctx, steps, sorted, offset+limit+1)
		page.Hits = f.found[min(offset, len(f.found)):]
	}
	page.More = len(page.Hits) > limit && offset+limit <= search.MaxOffset
	page.Hits = page.Hits[:min(limit, len(page.Hits))]
	if err != nil || !q.Count {
		return page, err
	}
	// The order no longer matters, and the loosest step is the likeliest to settle the count alone.
	var loosest []search.Step
	for _, step := range slices.Backward(steps) {
		if step.Prefer = nil; !step.Ordering {
			loosest = append(loosest, step)
		}
	}
	err = f.gather(ctx, steps, loosest, search.MaxCount+1)
	page.Total = min(len(f.found), search.MaxCount+1)
	return page, err
}

// gather takes steps until it has so many ids. The plan is the query's own list of them.
func (f *finder) gather(ctx context.Context, plan, steps []search.Step, wanted int) error {
	for _, step := range steps {
		name := fmt.Sprint(step.Words, step.Filter)
		if len(f.found) >= wanted {
			break
		} else if f.spent[name] {
			continue
		}
		if skip, err := f.skips(ctx, plan, step); err != nil {
			return err
		} else if skip {
			continue
		}
		ids, all, err := f.take(ctx, step, wanted)
		if err != nil {
			return err
		}
		f.add(ids)
		f.spent[name], f.matched = all, f.matched || !step.LastResort && len(ids) > 0
	}
	return nil
}

// skips reports whether a step is not to be taken. That never depends on the filter.
func (f *finder) skips(ctx context.Context, plan []search.Step, step search.Step) (bool, error) {
	if step.UnlessCommon != nil {
		n, err := f.count(ctx, step.UnlessCommon, candidatesWeighed)
		return n >= candidatesWeighed, err
	}
	for _, earlier := range plan {
		name := fmt.Sprint(earlier.Words, search.Clause(nil))
		if step.LastResort && !f.matched && !earlier.LastResort && !earlier.Ordering && !f.spent[name] {
			n, err := f.count(ctx, earlier.Words, 1)
			if err != nil {
				return false, err
			}
			f.matched, f.spent[name] = n > 0, n == 0
		}
	}
	return step.LastResort && f.matched, nil
}

// count counts what some words match, at least up to a limit that is no more than [candidatesWeighed].
func (f *finder) count(ctx context.Context, words search.Clause, limit int) (int, error) {
	if f.tx.IsPostgres() {
		return countInPostgres(ctx, f.tx, words, limit)
	}
	head, err := f.head(ctx, words)
	return len(head), err
}

func (f *finder) head(ctx context.Context, words search.Clause) (head []candidate, err error) {
	name := fmt.Sprint(words)
	head, read := f.heads[name]
	if !read {
		head, err = matchCandidates(ctx, f.tx, words, candidatesWeighed)
		f.heads[name] = head
	}
	return head, err
}

// take returns at least the first wanted ids that a step finds, if it finds so many, and whether it finds no more. Some may come twice.
func (f *finder) take(ctx context.Context, step search.Step, wanted int) (ids []int64, all bool, err error) {
	// Where words match little, testing a filter spares SQLite its long lists. PostgreSQL skips through those by itself.
	if len(step.Filter) > 0 && !f.tx.IsPostgres() && !step.Words.Expands() {
		head, err := f.head(ctx, step.Words)
		ids, all = preferred(step, head), len(head) < candidatesWeighed
		if err != nil || all || len(ids) >= wanted && step.Prefer == nil {
			return ids, all, err
		}
	}
	clause, depth := slices.Concat(step.Words, step.Filter), wanted
	if f.counting && !step.Ordering { // so that the count need not ask again
		depth = max(wanted, search.MaxCount+1)
	}
	if ids = nil; step.Prefer != nil {
		read := min(max(depth, candidatesWeighed), search.MaxCount+1)
		candidates, err := matchCandidates(ctx, f.tx, clause, read)
		weighed := min(len(candidates), candidatesWeighed)
		ids = append(preferred(step, candidates[:weighed]), mapped(candidates[weighed:], func(c candidate) int64 { return c.row })...)
		if all = len(ids) < read; err != nil || all || len(ids) >= wanted {
			return ids, all, err
		}
	}
	rest, err := matchRows(ctx, f.tx, clause, 0, depth)
	return append(ids, rest...), len(rest) < depth, err
}

// preferred returns the candidates that pass a step's filter, in the order of its preferences.
func preferred(step search.Step, candidates []candidate) []int64 {
	byPreference := make([][]int64, len(step.Prefer)+1)
	for _, c := range candidates {
		if step.Filter.Holds(c.terms) {
			place := step.Preference(c.terms)
			byPreference[place] = append(byPreference[place], c.row)
		}
	}
	return slices.Concat(byPreference...)
}
