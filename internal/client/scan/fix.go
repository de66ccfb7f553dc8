package scan

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/launch"
)

// quoted writes a text as one word of a POSIX shell.
func quoted(text string) string {
	word, err := syntax.Quote(text, syntax.LangBash)
	if err != nil { // it has a null byte, which no argument can hold
		return "''"
	}
	return word
}

// configArgument names the server's config in a command.
func (sc Scanner) configArgument(s *Server) string {
	if sc.Machine == nil || !filepath.IsAbs(s.Config) {
		return "CONFIG"
	} else if relative, err := filepath.Rel(sc.Machine.Dir, s.Config); err == nil && filepath.IsLocal(relative) && relative[0] != '-' {
		return quoted(filepath.ToSlash(relative))
	}
	return quoted(s.Config)
}

// samples are values that tell whether a repair can work, before the user has chosen one.
var samples = map[string][2]string{
	"git": {"COMMIT", strings.Repeat("0", 40)}, "github": {"COMMIT", strings.Repeat("0", 40)}, "": {"VERSION", "0.0.0"},
}

// fix returns the command that fixes a finding. A word in capitals is the user's to choose.
func (sc Scanner) fix(f Finding) string {
	s := f.about[len(f.about)-1]
	target := sc.configArgument(s) + " --only=" + quoted(s.Name)
	edit := "toolward fix " + target
	if slices.ContainsFunc(s.File.Entries, func(e clientconfig.Entry) bool { return e.Name == s.Name && e.Project != s.Project }) {
		edit += " --project=" + quoted(s.Project)
	}
	waive := "toolward waive " + target + " --finding " + string(f.Rule) + " --reason REASON --expires DATE"
	shown, to := "", ""
	switch f.Rule {
	case DangerousTools, LeakPath, SilentChange:
		if s.Unverified != nil && !errors.Is(s.Unverified, launch.ErrNoProgram) { // protect leaves it alone
			break
		}
		return cmp.Or(sc.protection(f), waive)
	case Unpinned, Advisory:
		sample := cmp.Or(samples[s.Target.Package.Registry], samples[""])
		shown, to = " --to "+sample[0], sample[1]
		if _, ok := s.Target.Pin(cmp.Or(s.Observed, &catalog.Sighting{}).Version); ok && f.Rule == Unpinned && !s.Target.Bridged() && s.redactor == nil {
			shown, to = " --to "+s.Observed.Version, s.Observed.Version
		}
	case BroadAccess:
		shown, to = " --to FOLDER", "/folder"
	default:
	}
	switch _, err := sc.Repair(s, f.Rule, to); {
	case err == nil:
		return edit + " --finding " + string(f.Rule) + shown
	case s.Entry.Managed, f.Rule == PlainSecret, f.Rule == Unpinned, f.Rule == UndeclaredCode && s.Target.Source.Root != "":
		return waive
	}
	return edit + " --remove"
}

// protection returns the command that puts a finding's servers behind the guard, or nothing if that would not help.
func (sc Scanner) protection(f Finding) string {
	s := f.about[0]
	target := sc.configArgument(s) + " --only=" + quoted(s.Name)
	switch enforced := s.Gateway != nil && !s.Gateway.Observe; {
	case s.Entry.Managed:
		return ""
	case f.Rule == LeakPath && slices.ContainsFunc(f.about, func(other *Server) bool { return other.Config != s.Config }):
		return "toolward protect"
	case f.Rule == LeakPath:
		target = sc.configArgument(s)
		if !enforced {
			return "toolward protect " + target
		}
	case f.Rule == SilentChange && enforced && s.Gateway.Policy != "":
		return "toolward policy update " + quoted(s.Path(*sc.Machine, s.Gateway.Policy)) + " --live"
	case f.Rule == SilentChange:
		return "toolward protect " + target + " --live"
	case !enforced:
		return "toolward protect " + target
	}
	return "toolward protect " + target + " --undo && toolward protect " + target
}

// addFixes gives each finding its command. Those of one rule and server share it.
func (sc Scanner) addFixes(findings []Finding) {
	type key struct {
		rule        RuleID
		first, last *Server
	}
	known := map[key]string{}
	for i, f := range findings {
		k := key{f.Rule, f.about[0], f.about[len(f.about)-1]}
		if known[k] == "" {
			known[k] = sc.fix(f)
		}
		findings[i].Fix = known[k]
	}
}
