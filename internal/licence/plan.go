// Package licence describes licence keys for the API: their plans, their usage and their webhooks. It does no I/O.
package licence

import (
	"fmt"
	"strings"
)

// A Plan is a named pair of limits that new keys start from. Every plan opens every route.
type Plan struct {
	Name    string
	Purpose string
	Rate    int // requests a minute
	Quota   int // requests in a calendar month (UTC); 0 is no limit
}

// Plans returns the plans, smallest first.
func Plans() []Plan {
	return []Plan{
		{Name: "team", Purpose: "Vetting servers inside one organization", Rate: 300, Quota: 100_000},
		{Name: "vendor", Purpose: "Showing the data in your own product", Rate: 1_200, Quota: 2_000_000},
		{Name: "enterprise", Purpose: "Looking up on every connection, with no monthly quota", Rate: 6_000},
	}
}

// FindPlan returns the plan with this name, in any letter case.
func FindPlan(name string) (Plan, error) {
	var names []string
	for _, p := range Plans() {
		if strings.EqualFold(p.Name, strings.TrimSpace(name)) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Plan{}, fmt.Errorf("unknown plan %q: want one of %s", name, strings.Join(names, ", "))
}
