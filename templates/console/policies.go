package console

import "github.com/toolward/toolward/internal/team"

// Reach is a server's active grants, and its groups as grants with a Group. A policy is in force only through them.
type Reach []team.Grant

// Enforcing names the grants and groups whose calls a policy can stop.
func (r Reach) Enforcing(policy string) (names []string) {
	for _, g := range r {
		if g.Policy == policy && policy != "" && !g.Observe {
			name := g.Name
			if g.Group != "" {
				name = "the group " + g.Group
			}
			names = append(names, name)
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

// subjectOf names one of a Reach at the start of a sentence.
func subjectOf(g team.Grant) string {
	if g.Group != "" {
		return "The group " + g.Group
	}
	return "The grant " + g.Name
}
