package extract

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/eval"
	"github.com/toolward/toolward/crawler/extract/internal/project"
)

// Limits of following dependencies, for one server.
const (
	MaxDependencies     = 12
	MaxDependencyRounds = 3 // of finding that more are needed
)

// A Dependency is an npm package that may register the server's tools.
type Dependency = project.Dependency

var (
	aboutMCP = regexp.MustCompile(`(?i)mcp|modelcontextprotocol`)
	// otherJob matches the names of packages that do something other than define or register tools.
	otherJob = regexp.MustCompile(`(?i)(^|[/_.-])(log(ger|ging)?|metrics|telemetry|instrumentation|types|o?auth|ui|client|inspector|remote|setup|evals?|` +
		`darwin|linux|win32|windows)($|[/_.-])`)
	firstWord = regexp.MustCompile(`[a-z0-9]+`)
)

// suspectedDependencies returns the imported packages that may hold tools which were not found. Those are
// the ones that share the server or are named for MCP, or else, if there are no tools, the package's namesakes.
func suspectedDependencies(report eval.Report, source *project.Project) []Dependency {
	lacksTools := len(report.Tools) == report.Presumed
	var suspects, namesakes []Dependency
	for _, d := range source.Unread() {
		switch {
		case eval.IsKnownLibrary(d.Name) || otherJob.MatchString(d.Name):
		case slices.ContainsFunc(report.Shared, func(place string) bool { return sharedWith(place, d) }),
			(lacksTools || len(report.Nameless) > 0) && slices.ContainsFunc(d.Paths, aboutMCP.MatchString):
			suspects = append(suspects, d)
		case lacksTools && aboutMCP.MatchString(source.Name()) && firstWord.FindString(d.Name) == firstWord.FindString(source.Name()):
			namesakes = append(namesakes, d)
		}
	}
	if len(suspects) == 0 && len(source.Followed()) == 0 {
		return namesakes
	}
	return suspects
}

// sharedWith reports whether one of [eval.Report.Shared] names the dependency.
func sharedWith(place string, d Dependency) bool {
	return slices.ContainsFunc(d.Paths, func(imported string) bool { return strings.HasSuffix(place, "("+imported+")") })
}
