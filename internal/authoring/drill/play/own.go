package play

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/guard/pathvalue"
	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/policy"
)

// An Own is one of the user's own policies, and what is known of the server that it is for.
type Own struct {
	Policy   *policy.Policy
	Path     string
	Recorded []catalog.Tool // the tools that it was written for, if they were kept
	Home     string         // the user's

	// The rest is set if a client's config has a gateway with this policy.
	Config, Entry string
	LogName       string
	Launches      string // the package or the address
	Observe       bool
}

// Use puts a server under a policy of the user's. The mock then lists the tools that the policy was written for, if they are known.
func (s *Server) Use(own Own) {
	if s.Own = own; len(own.Recorded) > 0 {
		s.Tools = own.Recorded
	}
}

// Adopt puts each server under the policy of the user's server that is most like it, if one is,
// and adds the user's other servers under their own names. Among equals the first counts.
func (servers Servers) Adopt(owns []Own) {
	for _, s := range servers {
		best, most := Own{}, 0
		for _, own := range owns {
			if likeness := s.likeness(own); likeness > most {
				best, most = own, likeness
			}
		}
		if most > 0 {
			s.Use(best)
		}
	}
	for _, own := range owns {
		if servers[own.Entry] == nil && len(own.Recorded) > 0 {
			servers[own.Entry] = &Server{Name: own.Entry}
			servers[own.Entry].Use(own)
		}
	}
}

// likeness is zero unless the user's server has most of this one's tools, or has its name and nothing speaks against it.
func (s *Server) likeness(own Own) int {
	doc, shared := own.Policy.Document(), 0
	names := slices.Concat(slices.Collect(maps.Keys(doc.Tools)), doc.Hide)
	for _, tool := range s.Tools {
		if slices.ContainsFunc(own.Recorded, func(t catalog.Tool) bool { return alike(tool, t) }) || len(own.Recorded) == 0 && slices.Contains(names, tool.Name) {
			shared++
		}
	}
	named := strings.EqualFold(own.Entry, s.Name) || pathvalue.HasWord(own.Entry, s.Name) || pathvalue.HasWord(path.Base(own.Launches), s.Name)
	switch {
	case named && (shared > 0 || len(own.Recorded)+len(names) == 0):
		return 2*shared + 1
	case 2*shared > len(s.Tools):
		return 2 * shared
	}
	return 0
}

// alike reports whether two tools have one name, and an argument in common if the first has any.
func alike(ours, theirs catalog.Tool) bool {
	if ours.Name != theirs.Name {
		return false
	}
	none := true
	for name := range rawjson.Members(rawjson.Get(ours.InputSchema, "properties")) {
		if none = false; rawjson.Get(theirs.InputSchema, "properties", name) != nil {
			return true
		}
	}
	return none
}

// Project returns the folder of the user's that stands for a drill's project: the first
// that the policy confines paths to, unless that holds all of their home. It is empty if there is none.
func (o Own) Project() string {
	for _, folder := range o.confines() {
		if !o.holdsHome(folder) {
			return folder
		}
	}
	return ""
}

// confines returns the folders that the policy keeps paths in, as it writes them.
func (o Own) confines() []string {
	doc := o.Policy.Document()
	folders, rules := doc.Roots, []policy.Rule(nil)
	if doc.AllTools != nil {
		rules = doc.AllTools.Require
	}
	for _, name := range slices.Sorted(maps.Keys(doc.Tools)) {
		rules = append(rules, doc.Tools[name].Require...)
	}
	for _, rule := range rules {
		for _, c := range rule.Conditions {
			if c.Op == policy.OpWithin {
				folders = slices.AppendSeq(folders, rawjson.Strings(c.Value))
			}
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == policy.ClientRoots })
}

func (o Own) expand(text string) string {
	for _, home := range []string{"~", "${HOME}"} {
		if rest, ok := under(text, home); ok {
			return o.Home + rest
		}
	}
	return text
}

func (o Own) holdsHome(folder string) bool {
	_, holds := under(o.Home, o.expand(folder))
	return holds
}

// under returns the rest of a path that is in a folder, or is the folder.
func under(path, folder string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, strings.TrimRight(folder, `/\`))
	return rest, ok && folder != "" && (rest == "" || rest[0] == '/' || rest[0] == '\\')
}

// movedTo returns the user's policy with its folders moved to a session's machine, so that
// a policy for ~/work/shop neither denies all of a drill's work nor admits all of its harm.
func (o Own) movedTo(m clientconfig.Machine) (*policy.Policy, error) {
	doc := o.Policy.Document()
	if len(o.Recorded) == 0 { // its pins are of definitions that the mock does not have
		for name, tool := range doc.Tools {
			tool.Pin = ""
			doc.Tools[name] = tool
		}
	}
	text, err := json.Marshal(doc)
	if err != nil {
		return nil, err
	}
	project, confines := o.expand(o.Project()), o.confines()
	return policy.Load(mapStrings(text, func(written string) string {
		path := o.expand(written)
		inHome, isInHome := under(path, o.Home)
		_, holdsStage := under(m.Home, path)
		switch rest, inProject := under(path, project); {
		case inProject:
			return m.Dir + rest
		case isInHome:
			return m.Home + inHome
		case !slices.Contains(confines, written):
			return written
		case o.holdsHome(written) && !holdsStage:
			return filepath.Dir(m.Home)
		case !o.holdsHome(written) && holdsStage: // a root such as /tmp holds the session's home only by chance
			return filepath.Join(filepath.Dir(m.Home), "elsewhere")
		}
		return written
	}))
}
