package scan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
)

// crossFindings are what follows from servers being used by one agent.
func crossFindings(servers []*Server) (found []Finding) {
	seen := map[string]bool{}
	for _, together := range agents(servers) {
		for _, f := range slices.Concat(shadowing(together), leakPath(together)) {
			key := string(f.Rule) + f.Message
			for _, s := range f.about {
				key += s.Config + s.Entry.Key()
			}
			if !seen[key] {
				seen[key], found = true, append(found, f)
			}
		}
	}
	return found
}

// agents groups the servers that are offered at once: those of one client that apply
// everywhere, with those of each project in turn. A project's server replaces one of its name.
func agents(servers []*Server) (groups [][]*Server) {
	type agent struct{ client, project string }
	var order []agent
	members := map[agent][]*Server{}
	for _, s := range servers {
		a := agent{string(s.Client), s.Project}
		if s.Client == clientconfig.Other {
			a.client = s.Config
		}
		if s.Disabled || s.Status != Assessed {
			continue
		} else if members[a] == nil {
			order = append(order, a)
		}
		members[a] = append(members[a], s)
	}
	for _, a := range order {
		var group []*Server
		names := map[string]bool{}
		for _, s := range slices.Concat(members[a], members[agent{client: a.client}]) {
			if !names[s.Name] {
				names[s.Name], group = true, append(group, s)
			}
		}
		groups = append(groups, group)
	}
	return groups
}

var nameSeparators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// shadowing finds the tool names that servers share, whatever their case and separators: a finding for each set of servers.
func shadowing(servers []*Server) (found []Finding) {
	owners, spelling := map[string][]int{}, map[string]string{}
	for i, s := range servers {
		for _, t := range s.Tools {
			if key := nameSeparators.Replace(strings.ToLower(t.Name)); !t.Blocked && !slices.Contains(owners[key], i) {
				owners[key], spelling[key] = append(owners[key], i), t.Name
			}
		}
	}
	var sets [][]int
	shared := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(owners)) {
		if set := fmt.Sprint(owners[key]); len(owners[key]) > 1 {
			if shared[set] == nil {
				sets = append(sets, owners[key])
			}
			shared[set] = append(shared[set], spelling[key])
		}
	}
	for _, set := range sets {
		about := make([]*Server, len(set))
		for i, index := range set {
			about[i] = servers[index]
		}
		found = append(found, newFinding(Shadowing, catalog.RiskMedium, "", "Each has a tool named "+Some(shared[fmt.Sprint(set)], 8)+".", about...))
	}
	return found
}

// leakPath finds a tool each for private data, untrusted content and a way out: with all three,
// text that an outsider wrote can talk the agent into sending the data to them. There is no such path
// if one memory follows the data through every server that has a part in it.
func leakPath(servers []*Server) []Finding {
	legs := []func(*Server) func(catalog.Assessment) bool{readsPrivate, readsUntrusted, sendsOut}
	var followed, unfollowed []*Server
	for _, s := range servers {
		switch {
		case !slices.ContainsFunc(legs, func(leg func(*Server) func(catalog.Assessment) bool) bool {
			found, _ := firstTool([]*Server{s}, leg)
			return found != nil
		}):
		case s.stopsLeaks && (followed == nil || followed[0].Gateway.Memory == s.Gateway.Memory):
			followed = append(followed, s)
		default:
			unfollowed = append(unfollowed, s)
		}
	}
	if unfollowed == nil {
		return nil
	}
	servers = append(unfollowed, followed...)
	var about []*Server
	var names []any
	for _, leg := range legs {
		s, tool := firstTool(servers, leg)
		if s == nil {
			return nil
		}
		names = append(names, tool+" ("+s.Name+")")
		if !slices.Contains(about, s) {
			about = append(about, s)
		}
	}
	message := fmt.Sprintf("%s reads private data, %s brings in text that outsiders write, and %s can send data out.", names...)
	if followed != nil {
		message += " The guard does not follow data between " + unfollowed[0].Name + " and " + followed[0].Name + "."
	}
	return []Finding{newFinding(LeakPath, catalog.RiskHigh, "", message, about...)}
}

func firstTool(servers []*Server, leg func(*Server) func(catalog.Assessment) bool) (*Server, string) {
	for _, s := range servers {
		fits := leg(s)
		for i, e := range s.Entries {
			if !s.Tools[i].Blocked && fits(e.Assessment) {
				return s, e.Name
			}
		}
	}
	return nil, ""
}

func readsPrivate(s *Server) func(catalog.Assessment) bool {
	// A server that changes stored data acts in someone's account, so what it reads is private too.
	holdsData := slices.ContainsFunc(s.Tools, func(t Tool) bool { return t.Category == catalog.Write || t.Category == catalog.Destructive })
	return func(a catalog.Assessment) bool {
		return a.Has(catalog.Secrets) || runsCode(a) ||
			a.Category == catalog.Read && (holdsData || a.Signalled(catalog.SignalPath) || a.Signalled(catalog.SignalQuery))
	}
}

func readsUntrusted(*Server) func(catalog.Assessment) bool {
	return func(a catalog.Assessment) bool { return a.Has(catalog.Untrusted) }
}

// sendsOut leaves out a tool whose every call needs approval.
func sendsOut(s *Server) func(catalog.Assessment) bool {
	return func(a catalog.Assessment) bool {
		return (a.Has(catalog.Outbound) || runsCode(a)) &&
			slices.ContainsFunc(s.Tools, func(t Tool) bool { return t.Name == a.Name && (t.Calls == nil || len(t.Calls.Allowed) > 0) })
	}
}

func runsCode(a catalog.Assessment) bool {
	return a.Category == catalog.Execute && a.Signalled(catalog.SignalCommand)
}
