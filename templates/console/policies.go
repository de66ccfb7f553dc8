package console

import "github.com/toolward/toolward/internal/team"

// Reach is a server's active grants. A policy is in force only through them.
type Reach []team.Grant

// Enforcing names the grants whose calls a policy can stop.
func (r Reach) Enforcing(policy string) (names []string) {
	for _, g := range r {
		if g.Policy == policy && policy != "" && !g.Observe {
			names = append(names, g.Name)
		}
	}
	return names
}

// notHeldBy returns the grants that can make calls whatever a policy says.
func (r Reach) notHeldBy(policy string) (others []team.Grant) {
	for _, g := range r {
		if g.Policy != "" && (g.Policy != policy || g.Observe) {
			others = append(others, g)
		}
	}
	return others
}
