package recommend

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

// Gaps says, in a sentence each, where [Policy] cannot do for these tools what a user might expect of it.
func Gaps(entries []catalog.Entry, o Options) []string {
	doc := Policy(entries, o)
	var gaps []string
	for _, e := range entries {
		tool, allowed := doc.Tools[e.Name]
		if strings.Contains(e.Name, "*") {
			gaps = appendNew(gaps, fmt.Sprintf("%q has a * in its name, so no policy can name it. The default denies it.", e.Name))
		}
		if !allowed || o.Profile != Supervised {
			continue
		}
		if !o.Exact {
			gaps = appendNew(gaps, "No tool is pinned, as these definitions are not known to be the running server's own.")
		}
		if len(o.Roots) == 0 && slices.ContainsFunc(e.Signals, func(s catalog.Signal) bool { return s.ID == catalog.SignalPath }) {
			gaps = appendNew(gaps, "Path arguments are not confined, as no root folder is given.")
		}
		capped := slices.ContainsFunc(tool.Limits, func(l policy.Limit) bool { return l.Counter == dailyCounter })
		if o.DailyCap != "" && e.Category == catalog.Financial && !capped {
			gaps = appendNew(gaps, fmt.Sprintf("The daily cap does not cover %q, which has no numeric amount. Each call still needs approval.", e.Name))
		}
	}
	return gaps
}
