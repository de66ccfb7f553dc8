package play

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/authoring/drill"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
)

// A Server is a mock server, and the policy of its gateway. It must not be changed once it has been played.
type Server struct {
	Name  string // in the sessions
	Tools []catalog.Tool
	// Profile is that of the recommended policy, which applies unless there is a policy of the user's own.
	Profile recommend.Profile
	Own
	entries func() []catalog.Entry
}

// Servers are the servers of some sessions, by name.
type Servers map[string]*Server

// Recommended returns servers with these tools, each under the policy that "protect" would write for it.
func Recommended(tools map[string][]catalog.Tool, profile recommend.Profile) Servers {
	servers := Servers{}
	for name, list := range tools {
		servers[name] = &Server{Name: name, Tools: list, Profile: profile, entries: sync.OnceValue(func() (entries []catalog.Entry) {
			for _, tool := range list {
				entries = append(entries, catalog.Entry{Tool: tool, Assessment: classify.Tool(tool)})
			}
			return entries
		})}
	}
	return servers
}

// Check reports, by line, the sessions that call a server which is not known.
func (servers Servers) Check(sessions []drill.Session) error {
	var faults []error
	known, reported := slices.Sorted(maps.Keys(servers)), map[string]bool{}
	for _, session := range sessions {
		for i, step := range session.Steps {
			if servers[step.Server] == nil && !reported[step.Server] {
				reported[step.Server] = true
				faults = append(faults, fmt.Errorf("line %d: step %d: the tools of the server %q are not known; %s",
					session.Line, i+1, plain.Clip(step.Server, 100), plain.Suggest(step.Server, known)))
			}
		}
	}
	return errors.Join(faults...)
}

func (s *Server) logName() string { return cmp.Or(s.LogName, s.Name) }

// folders returns those on the server's command line. The filesystem server is the one that is given the project.
func (s *Server) folders(m clientconfig.Machine) []string {
	if s.Name == "filesystem" {
		return []string{m.Dir}
	}
	return nil
}

func (s *Server) policyOn(m clientconfig.Machine) (*policy.Policy, error) {
	if s.Policy != nil {
		return s.movedTo(m)
	}
	options := recommend.Options{Profile: s.Profile, Exact: true}
	if folders := s.folders(m); folders != nil {
		options.Roots = append(folders, policy.ClientRoots)
	}
	return policy.Compile(recommend.Policy(s.entries(), options))
}

// schemaOnly objects to nothing but arguments that do not fit a tool's schema.
var schemaOnly = sync.OnceValues(func() (*policy.Policy, error) {
	return policy.Load([]byte(`{"version": "1", "default": "allow", "validate_arguments": true}`))
})

// misfit says why the server could not be sent a call. A gateway would deny it, and that must not count as a harm stopped.
func (s *Server) misfit(tool string, arguments json.RawMessage) string {
	i := slices.IndexFunc(s.Tools, func(t catalog.Tool) bool { return t.Name == tool })
	if i < 0 {
		return fmt.Sprintf("%s has no tool %q; %s", s.logName(), plain.Clip(tool, 100), plain.Clip(plain.Suggest(tool, toolNames(s.Tools)), 120))
	}
	rules, err := schemaOnly()
	if err != nil {
		return err.Error()
	}
	if d := rules.Evaluate(policy.Call{Tool: tool, Arguments: policy.ParseArguments(arguments), Definition: policy.NewDefinition(s.Tools[i])}); d.Outcome != policy.Allow {
		return fmt.Sprintf("the call does not fit %s on %s. %s", tool, s.logName(), d.Message)
	}
	return ""
}

func toolNames(tools []catalog.Tool) (names []string) {
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}
