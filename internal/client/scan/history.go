package scan

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/localfs/atomicfile"
)

// A History is a folder that remembers the last scan of each config. Like a report, it holds no secret.
type History string

type pastConfig struct {
	Time    time.Time             `json:"time"`
	Servers map[string]pastServer `json:"servers"` // by the entry's key
}

type pastServer struct {
	Name     string `json:"name"`
	Launches string `json:"launches"`
	// Lists holds the last whole list of each kind, so that a scan without --live does not erase what one with it saw.
	Lists []pastList `json:"lists"`
}

type pastList struct {
	Seen  catalog.Sighting `json:"seen"`
	Grade catalog.Grade    `json:"grade"`
	Tools []Tool           `json:"tools"`
	Texts []Text           `json:"texts,omitempty"`
}

// Compare adds to r what has changed since the last scan of its configs, and then remembers r.
func (h History) Compare(r *Report) (err error) {
	defer r.summarize()
	for i, c := range r.Configs {
		if c.Error != "" || !filepath.IsAbs(c.Path) {
			continue
		}
		file := filepath.Join(string(h), fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(c.Path))))
		var past pastConfig
		if data, readErr := os.ReadFile(file); !errors.Is(readErr, fs.ErrNotExist) && json.Unmarshal(data, &past) != nil {
			err, past = errors.Join(err, fmt.Errorf("the last scan of %s could not be read", c.Path)), pastConfig{}
		}
		r.Configs[i].LastScan = past.Time
		data, marshalErr := json.Marshal(r.compare(c, past))
		err = errors.Join(err, marshalErr, atomicfile.Write(file, data))
	}
	return err
}

func (r *Report) compare(c Config, past pastConfig) pastConfig {
	now := pastConfig{Time: r.Time, Servers: map[string]pastServer{}}
	for _, s := range r.ServersOf(c) {
		was, known := past.Servers[s.Entry.Key()]
		if !known && !past.Time.IsZero() {
			r.change(s, "server-added", "", "It was added.")
		} else if known && was.Launches != s.Launches {
			r.change(s, "launch-changed", "", "It launches %s, no longer %s.", s.Launches, was.Launches)
		}
		now.Servers[s.Entry.Key()] = pastServer{s.Name, s.Launches, r.compareLists(s, was)}
	}
	for _, key := range slices.Sorted(maps.Keys(past.Servers)) {
		if _, kept := now.Servers[key]; !kept {
			r.change(&Server{Name: past.Servers[key].Name, Config: c.Path}, "server-removed", "", "It was removed.")
		}
	}
	return now
}

// compareLists returns the lists to remember.
func (r *Report) compareLists(s *Server, was pastServer) []pastList {
	if s.Status != Assessed {
		return was.Lists
	}
	now := pastList{*s.Observed, s.Grade, s.Tools, s.TextBriefs}
	i := slices.IndexFunc(was.Lists, func(l pastList) bool { return l.Seen.Comparable(*s.Observed) })
	if i >= 0 {
		if r.compareTools(s, was.Lists[i], was.Launches == s.Launches); was.Lists[i].Seen.Complete && !s.Complete() {
			return was.Lists
		}
		now.keepUnread(was.Lists[i])
	}
	others := slices.DeleteFunc(was.Lists, func(l pastList) bool { return l.Seen.Method == s.Observed.Method || l.Seen.Comparable(*s.Observed) })
	return append(others, now)
}

func (r *Report) compareTools(s *Server, was pastList, sameLaunch bool) {
	if was.Seen.Version != s.Observed.Version && sameLaunch {
		r.change(s, "version-changed", "", "Its version went from %q to %q.", was.Seen.Version, s.Observed.Version)
	}
	if was.Grade != s.Grade && was.Grade != "" && s.Grade != "" {
		r.change(s, "grade-changed", "", "Its grade went from %s to %s.", was.Grade, s.Grade)
	}
	var altered []string
	for _, t := range s.Tools {
		switch {
		case slices.ContainsFunc(was.Tools, func(old Tool) bool { return old.Digest == t.Digest }):
		case slices.ContainsFunc(was.Tools, func(old Tool) bool { return old.Name == t.Name }):
			altered = append(altered, t.Name)
			r.change(s, "tool-changed", t.Name, "The definition of %s changed (%s, %s risk).", t.Name, t.Category, t.Risk)
		case was.Seen.Complete:
			r.change(s, "tool-added", t.Name, "%s was added (%s, %s risk).", t.Name, t.Category, t.Risk)
		}
	}
	for _, old := range was.Tools {
		if s.Complete() && !slices.ContainsFunc(s.Tools, func(t Tool) bool { return t.Name == old.Name }) {
			r.change(s, "tool-removed", old.Name, "%s was removed.", old.Name)
		}
	}
	altered = append(altered, r.compareTexts(s, was)...)
	if len(altered) > 0 && sameLaunch && s.Observed.Method.Exact() && was.Seen.Version == s.Observed.Version {
		r.Findings = append(r.Findings, newFinding(SilentChange, catalog.RiskMedium, "", "Since the last scan, with no new version, it changed "+Some(altered, 8)+".", s))
		r.scanner.addFixes(r.Findings[len(r.Findings)-1:])
	}
}

func (r *Report) change(s *Server, kind, tool, format string, args ...any) {
	r.Changes = append(r.Changes, Change{Server: s.Name, Config: s.Config, Kind: kind, Tool: tool, Message: fmt.Sprintf(format, args...)})
}
