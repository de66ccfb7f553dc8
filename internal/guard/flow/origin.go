package flow

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/secret"
	"github.com/toolward/toolward/internal/text/plain"
)

var (
	// projectFile is a part of a project that is not source code, and holds no data either.
	projectFile = regexp.MustCompile(`(?i)(^|/)(\.\w+(ignore|rc)|\w*file|license|go\.(mod|sum)|[^/]*\.(toml|ya?ml|ini|cfg|tf|gradle|proto|example)|(package|[tj]sconfig|composer)[\w.-]*\.json|requirements[\w.-]*\.txt)$`)
	// projectProse is the prose that a project publishes with its code. Any other may be somebody's notes.
	projectProse = regexp.MustCompile(`(?i)(^|/)(readme|changelog|contributing|install|security|code_of_conduct)\.md$`)
	dependencies = regexp.MustCompile(`/(node_modules|site-packages|vendor)/`)
	sharedWords  = vocabularyOf("ext external shared connect guest partner vendor customer support community")
	localTools   = vocabularyOf("process terminal directory tree git")
)

// origin returns what the call alone says about its result.
func (t *Trace) origin() Facts {
	f := Facts{Server: t.Server, Tool: t.tool.Name, Places: t.places, Outsiders: t.tool.exposure, Privacy: Private}
	fetched := slices.ContainsFunc(t.Addresses, func(a effect.Address) bool { return a.Public })
	switch {
	case t.tool.browser:
		f.Browser, f.Privacy = true, ""
		if t.Addresses == nil && t.lastPage() != "" {
			f.Places = []string{t.lastPage()}
		} else if t.Addresses == nil {
			f.Places = nil
		}
	case fetched && (t.Commands != nil || !t.changes):
		if f.Outsiders = Page; t.Files == nil {
			f.Privacy = ""
		}
	case t.Addresses != nil && t.Commands == nil:
		f.Outsiders = ""
	case t.runs("gh") || t.runs("glab"):
		if f.Outsiders = Message; t.runs("run") || t.runs("workflow") || t.runs("ci") {
			f.Outsiders = Records
		}
		if len(t.Commands) > 1 && slices.ContainsFunc([]string{"issue", "pr", "mr", "api", "search"}, t.runs) {
			f.Outsiders = Message
		}
	case t.Queries != nil:
		f.Outsiders = Records
	case t.changes && t.Commands == nil && !t.has(catalog.RunsCode, catalog.Opaque): // it repeats what was written
		f.Outsiders, f.Privacy = "", ""
	case t.tool.published:
		f.Privacy = ""
	case t.repository() == "" && (t.Files != nil || t.Commands != nil || localTools.names(t.tool.Name)):
		f.Outsiders, f.Privacy = t.filesOrigin()
	case f.Outsiders == Chat && slices.ContainsFunc(t.places, isShared):
		f.Outsiders = Message
	}
	if f.Privacy == Private && t.askedFor() {
		f.Privacy = Sensitive
	}
	return f
}

func isShared(channel string) bool {
	return sharedWords.in(channel) != "" || strings.HasPrefix(strings.TrimLeft(channel, "c0123456789"), "ext")
}

func (t *Trace) filesOrigin() (exposure Exposure, privacy Privacy) {
	privacy = Project
	for _, f := range t.Files {
		if effect.Arrived(f.Path) || dependencies.MatchString(f.Path) {
			exposure = Records
		}
		code := effect.IsSource(f.Path) && !strings.EqualFold(path.Ext(f.Path), ".md") || projectFile.MatchString(f.Path) || projectProse.MatchString(f.Path) || path.Ext(f.Path) == ""
		if !f.Written && (!code || !f.InProject && !effect.IsSource(f.Path) || effect.HoldsSecrets(f.Path)) {
			privacy = Private
		}
	}
	return exposure, privacy
}

// askedFor reports whether outsiders' text from elsewhere named the repository or the file that the call reads.
func (t *Trace) askedFor() bool {
	wanted := []string{t.repository()}
	for _, f := range t.Files[:min(len(t.Files), maxPlaces)] {
		if t.repository() == "" {
			wanted = append(wanted, strings.ToLower(path.Base(f.Path)))
		}
	}
	return slices.ContainsFunc(wanted, func(name string) bool {
		by := t.namedBy(name)
		return name != "" && by != nil && !by.at(name) && by.Outsiders != Chat
	})
}

// settle applies what the policy says about the tool, which has the last word.
func (s Settings) settle(f *Facts) {
	switch {
	case s.UntrustedText:
		f.Outsiders = Message
	case s.TrustedText:
		f.Outsiders = ""
	}
	switch {
	case s.Private:
		f.Privacy = Sensitive
	case s.Public:
		f.Privacy = ""
	}
}

// label words what a call has read, from the identifiers in its arguments.
func (t *Trace) label(places []string) string {
	what := ""
	if len(places) > 0 {
		what = places[0]
	}
	issue, pull, id := t.argument("issue_number", "issueNumber"), t.argument("pullNumber", "pull_number"), ""
	if i := slices.IndexFunc(t.Arguments, func(a effect.Argument) bool { return isHandle(a) && strings.HasSuffix(strings.ToLower(a.Name), "id") }); i >= 0 {
		id = t.Arguments[i].Text
	}
	switch {
	case issue != "":
		what = fmt.Sprintf("issue %s of %s", issue, cmp.Or(what, "a repository"))
	case pull != "":
		what = fmt.Sprintf("pull request %s of %s", pull, cmp.Or(what, "a repository"))
	case t.Queries != nil && what != "":
		what = "the table " + what
	case what == "":
		what = id
	}
	tool := plain.Line(plain.Clip(t.tool.Name, 100)) + " on " + plain.Line(t.Server)
	if what == "" {
		return "a result of " + tool
	}
	return plain.Line(plain.Clip(secret.Conceal(what, t.Secrets()), 200)) + " (" + tool + ")"
}
