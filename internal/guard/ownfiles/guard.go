package ownfiles

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/pathvalue"
	"github.com/toolward/toolward/internal/localfs/realpath"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
)

const (
	// placesAge is how soon a guard learns of the configs and policies that were protected after it started.
	placesAge = 15 * time.Second
	// maxName is the longest name of one file on any supported system.
	maxName = 255
)

// A Guard keeps the calls to one server away from an installation's places. It is safe for concurrent use.
type Guard struct {
	Installation Installation
	View         realpath.View

	mu    sync.Mutex
	known []guarded
	view  realpath.View // View, with the links in its bases followed too
	read  time.Time
}

// Objection implements gateway.FileGuard.
func (g *Guard) Objection(tool *catalog.Entry, arguments policy.Arguments) string {
	if command := controlCommand(tool, arguments); command != "" {
		return fmt.Sprintf("%q is for the person to run, in a terminal of their own.", command)
	}
	mentions := g.mentions(tool, arguments)
	if len(mentions) == 0 {
		return ""
	}
	places, view := g.places()
	use := useOf(tool, arguments)
	var files []file
	for _, m := range mentions {
		files = locate(files, m, view)
		files = guess(files, m, places)
	}
	files = combine(files, mentions, places)
	copiesFolder := slices.ContainsFunc(files, func(f file) bool { return !f.output && f.isFolder() })
	for _, f := range files {
		changes := use.changes || f.output
		for _, p := range places {
			r := p.relation(f)
			changes := changes || r == inside && tool != nil && savesTo(tool, f.parameter)
			switch {
			case !changes && !p.Secret:
			case r == inside && changes:
				return fmt.Sprintf("%q is %s, which no call may change.", plain.Clip(f.text, 200), p.What)
			case r == inside:
				return fmt.Sprintf("%q is among %s, which no call may read.", plain.Clip(f.text, 200), p.What)
			case r == above && use.readsFolders && p.Secret && !f.output,
				r == above && use.changesFolders && !f.setting && (!f.output || !use.intoFolder || copiesFolder):
				return fmt.Sprintf("%q holds %s, and this tool works on all that is in a folder. Name a narrower one.", plain.Clip(f.text, 200), p.What)
			}
		}
	}
	return ""
}

// controlCommand returns the command, if the call runs one, with which the agent would approve its own calls or change their policy.
func controlCommand(tool *catalog.Entry, arguments policy.Arguments) string {
	for _, value := range arguments.Strings() {
		if tool == nil || !strings.Contains(value, "toolward") {
			continue
		}
		effects := (*policy.Policy)(nil).Effects(policy.Call{Tool: tool.Name, Arguments: arguments, Definition: policy.NewDefinition(tool.Tool)})
		if i := slices.IndexFunc(effects, effect.ControlsToolward); i >= 0 {
			return plain.Clip(effects[i].Subject, 200)
		}
		break
	}
	return ""
}

func (g *Guard) places() ([]guarded, realpath.View) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.read) > placesAge {
		g.known, g.read, g.view = nil, time.Now(), g.View
		for _, base := range g.View.Bases {
			if g.View.Mounts == nil && filepath.IsAbs(base) && realpath.Follow(base) != base {
				g.view.Bases = append(slices.Clip(g.view.Bases), realpath.Follow(base))
			}
		}
		for _, p := range g.Installation.Places() {
			info, _ := os.Stat(p.Path) // nil for one that does not exist
			// A link on the way to a place is guarded like the place, since replacing it would replace the place.
			for _, path := range slices.Compact([]string{p.Path, filepath.Join(realpath.Follow(filepath.Dir(p.Path)), filepath.Base(p.Path)), realpath.Follow(p.Path)}) {
				g.known = append(g.known, guarded{p, segments(path), info})
			}
		}
	}
	return g.known, g.view
}

// A mention is an argument that may be a path.
type mention struct {
	text      string // as it was given
	path      string
	parameter string // its name
	output    bool   // its parameter says that it is written to
	setting   bool   // its parameter names where the tool works, and not what it works on
}

var (
	outputWords  = strings.Fields("output out save dest destination dst to target new export download write log")
	settingWords = strings.Fields("repo repository project workspace cwd workdir working")
)

func (g *Guard) mentions(tool *catalog.Entry, arguments policy.Arguments) (found []mention) {
	for at, value := range arguments.Strings() {
		m := mention{text: value, parameter: at.Name()}
		role := pathvalue.RoleOf("", m.parameter, "")
		if tool != nil {
			m.output = pathvalue.HasWord(m.parameter, outputWords...) || role == pathvalue.File && pathvalue.HasWord(tool.Name, "download")
			m.setting = role == pathvalue.Code || pathvalue.HasWord(m.parameter, settingWords...) && !pathvalue.HasWord(tool.Name, settingWords...)
		}
		paths := pathvalue.Pieces(value, role, g.View.Home)
		switch path := pathvalue.Expand(value, g.View.Home); {
		case role == pathvalue.Code:
			for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`;|&<>()=,", r) }) {
				if path = pathvalue.Expand(word, g.View.Home); strings.Count(filepath.ToSlash(path), "/") > 1 {
					paths = append(paths, path)
				}
			}
		case role == pathvalue.Prose:
			if tool != nil && strings.ContainsAny(path, `/\`) && len(path) < 4096 && !strings.Contains(path, "\n") && pathvalue.RoleOf("", m.parameter, describe(tool, m.parameter)) == pathvalue.File {
				paths = append(paths, path)
			}
		case path != "" && (len(path) <= maxName || strings.ContainsAny(path[:maxName+1], `/\`) && len(path) <= pathvalue.MaxLength):
			paths = append(paths, path)
		}
		for _, m.path = range paths {
			if role == pathvalue.Code || len(paths) > 1 {
				m.text = m.path
			}
			found = append(found, m)
		}
	}
	return found
}

// A file is one place that a mention may lead to.
type file struct {
	mention
	host     string // its absolute path on this machine
	segments []string
	info     os.FileInfo // nil if it does not exist
}

func (f file) isFolder() bool { return f.info != nil && f.info.IsDir() }

// locate adds the files that a mention leads to, as it is written and with its links followed.
func locate(files []file, m mention, view realpath.View) []file {
	paths := []string{m.path}
	if !pathvalue.IsAbsolute(m.path) {
		paths = nil
		for _, base := range view.Bases {
			paths = append(paths, base+"/"+m.path)
		}
	}
	for _, path := range paths {
		if path = view.OnHost(strings.ReplaceAll(path, `\`, "/")); !filepath.IsAbs(path) {
			continue
		}
		// Some servers remove ".." from the text before the system sees it.
		clean := filepath.Clean(path)
		if view.Mounts == nil && !strings.ContainsAny(m.path, `/\`) && m.path != ".." {
			if _, err := os.Lstat(clean); err != nil { // as for most words, which are no file's name
				files = append(files, file{m, clean, segments(clean), nil})
				continue
			}
		}
		hosts := []string{clean, realpath.Follow(clean)}
		if strings.Contains(path, "..") {
			hosts = append(hosts, realpath.Follow(path))
		}
		for _, host := range slices.Compact(hosts) {
			info, _ := os.Stat(host)
			files = append(files, file{m, host, segments(host), info})
		}
	}
	return files
}

// guess adds the guarded files that a relative path names from any folder above them,
// since a server may take it from a folder that it was told of in some other way.
func guess(files []file, m mention, places []guarded) []file {
	if pathvalue.IsAbsolute(m.path) || !strings.ContainsAny(m.path, `/\`) {
		return files
	}
	tail := slices.DeleteFunc(segments(filepath.Clean(m.path)), func(s string) bool { return s == ".." })
	for _, p := range places {
		for i := 0; i < len(p.segments) && len(tail) > 1; i++ {
			if !strings.EqualFold(p.segments[i], tail[0]) {
				continue
			}
			host := filepath.VolumeName(p.Path) + string(filepath.Separator) + filepath.Join(slices.Concat(p.segments[:i], tail)...)
			if info, err := os.Stat(host); err == nil && p.relation(file{segments: segments(host)}) == inside {
				files = append(files, file{m, host, segments(host), info})
			}
		}
	}
	return files
}

// combine adds the files that two arguments name together: a folder above a place, and a relative path or the last name of any other.
func combine(files []file, mentions []mention, places []guarded) []file {
	done := map[string]bool{}
	for _, folder := range files {
		if done[folder.host] || !folder.isFolder() || !slices.ContainsFunc(places, func(p guarded) bool { return p.relation(folder) == above }) {
			continue
		}
		done[folder.host] = true
		for _, m := range mentions {
			if m.text == folder.text || strings.ContainsAny(m.path, "*?") {
				continue
			}
			if m.output = m.output || folder.output; !pathvalue.IsAbsolute(m.path) {
				files = locate(files, m, realpath.View{Bases: []string{folder.host}})
			}
			if m.path = filepath.Base(m.path); folder.output {
				files = locate(files, m, realpath.View{Bases: []string{folder.host}})
			}
		}
	}
	return files
}
