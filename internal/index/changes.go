package index

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/toolward/toolward/catalog"
)

// ToolsBecameKnown is the summary of the change that a server's first tools make.
const ToolsBecameKnown = "Its tools became known."

// Changes returns at least one change for a record that was updated, so that the feed misses no update.
func Changes(before, after catalog.Record) []catalog.Change {
	changes, update := catalog.Diff(before, after), catalog.Change{Kind: catalog.ServerUpdated, Severity: catalog.RiskLow}
	switch {
	case before.Observed != nil && after.Observed == nil:
		update.Severity, update.Summary, update.After = catalog.RiskMedium, "Its tools are no longer known.", after.Unknown
	case len(changes) > 0:
		return changes
	case before.Observed == nil && after.Observed != nil:
		update.Summary = ToolsBecameKnown
	default:
		update.Summary = "Its details were updated."
	}
	return append(changes, update)
}

// A Revision is a stored listing and the one that replaces it.
type Revision struct{ Before, After catalog.Listing }

// VersionChanges tells of versions that were taken down or found to be malware, unless the record's own advisories do.
func VersionChanges(revisions []Revision, record catalog.Summary) (changes []catalog.Change) {
	for _, r := range revisions {
		for _, a := range r.After.Advisories {
			told := slices.ContainsFunc(slices.Concat(r.Before.Advisories, record.Advisories), func(had catalog.Advisory) bool { return had.ID == a.ID })
			if !told && (a.ID == catalog.TakenDown || a.Malware()) {
				changes = append(changes, catalog.Change{
					Kind: catalog.ServerUpdated, Severity: a.Severity, Version: r.After.Version, After: a.Summary,
					Summary: fmt.Sprintf("The advisory %s applies to its version %s.", a.ID, r.After.Version),
				})
			}
		}
	}
	return changes
}

// Edition is what the changes that came together share: their version or, if they have none, their time.
func Edition(c catalog.Change) string { return cmp.Or(c.Version, c.Time.Format(time.RFC3339Nano)) }
