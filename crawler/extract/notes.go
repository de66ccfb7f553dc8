package extract

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/eval"
	"github.com/toolward/toolward/crawler/extract/internal/project"
	"github.com/toolward/toolward/internal/text/plain"
)

// whyIncomplete returns the reasons to think that there are more tools than were found.
func whyIncomplete(report eval.Report, source *project.Project) (reasons []string) {
	add := func(format string, places []string) {
		if len(places) > 0 {
			reasons = append(reasons, fmt.Sprintf(format, some(places, 3)))
		}
	}
	add("Tools are registered at %s under names that only running the server would show.", report.Nameless)
	add("Tools are generated at run time, from an API or another server, at %s.", report.Generated)
	add("The list can be changed after registration, by middleware, a transform, a filter or a handler at %s.", report.Rewritten)
	add("Code that was not read shares the server, and may register more tools, at %s.", report.Shared)
	add("Some of %s could not be parsed.", report.Damaged)
	if report.Presumed > 0 {
		reasons = append(reasons, fmt.Sprintf("For %s the definition was found, but not followed to its registration.", plain.Count(report.Presumed, "tool")))
	}
	if manyLeftOut(report) {
		add(leftOut, report.Unregistered)
	}
	if report.CutShort {
		reasons = append(reasons, "The source was not read to its end: it met a limit of time, memory or depth.")
	}
	return append(reasons, source.Problems[:min(len(source.Problems), 5)]...)
}

// remarksOn returns the notes that do not make the list incomplete.
func remarksOn(result Result, report eval.Report, source *project.Project) (remarks []string) {
	if len(result.Tools) == 0 && len(report.Nameless)+len(report.Generated) == 0 {
		remarks = append(remarks, whyNoTools(source, result.Wanted))
	}
	if followed := source.Followed(); len(followed) > 0 {
		remarks = append(remarks, fmt.Sprintf("Read together with its dependencies %s.", some(followed, MaxDependencies)))
	}
	if len(result.Conditional) > 0 {
		remarks = append(remarks, fmt.Sprintf("Conditional (registered only for some settings or clients): %s.", some(result.Conditional, 30)))
	}
	if len(report.Unregistered) > 0 && !manyLeftOut(report) {
		remarks = append(remarks, fmt.Sprintf(leftOut, some(report.Unregistered, 3)))
	}
	return remarks
}

const leftOut = "Defined, but left out because the program does not seem to register them: %s."

// manyLeftOut reports whether there are more unused definitions than a project normally keeps.
func manyLeftOut(report eval.Report) bool {
	return len(report.Unregistered) > max(3, len(report.Tools)/4)
}

var (
	otherLanguages = [][2]string{{".kt", "Kotlin"}, {".rb", "Ruby"}, {".php", "PHP"}, {".swift", "Swift"}, {".cpp", "C++"}}
	sdkPackage     = regexp.MustCompile(`^(@modelcontextprotocol/(sdk|server|core)|fastmcp|zod)$`)
)

func whyNoTools(source *project.Project, wanted []Dependency) string {
	files := source.Extensions()
	for _, language := range otherLanguages {
		if files[language[0]] > len(source.Sources)+len(source.Compiled) {
			return fmt.Sprintf("The source is in %s; only %s are read.", language[1], Languages)
		}
	}
	if len(source.Sources)+len(source.Compiled) == 0 {
		return "There is no source here in the languages that are read: " + Languages + "."
	}
	var dependencies []string
	for _, d := range wanted {
		dependencies = append(dependencies, d.Name)
	}
	if len(wanted) == 0 && aboutMCP.MatchString(source.Name()) && !slices.ContainsFunc(source.Dependencies(), sdkPackage.MatchString) {
		dependencies = source.Dependencies()
	}
	if len(dependencies) > 0 {
		return fmt.Sprintf("The source registers no tools itself; they are probably defined in a dependency (%s).", some(dependencies, 5))
	}
	return "No registration of a tool was found in the source."
}

// some lists the first few of the names.
func some(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
