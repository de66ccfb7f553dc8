package codecheck

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// checkArguments looks for an argument that becomes part of a command, of code, of SQL or of a path.
func (r *review) checkArguments(e catalog.CodeEffect) {
	if len(e.Unchecked) == 0 {
		return
	}
	switch e.Kind {
	case catalog.CodeExec:
		r.checkProgram(e)
	case catalog.CodeSQL:
		r.checkSQL(e)
	case catalog.CodeFileRead, catalog.CodeFileWrite, catalog.CodeFileDelete:
		r.checkPath(e)
	case catalog.CodeNetwork: // the caller picks the host
		r.Flags = union(r.Flags, catalog.Outbound)
	}
}

// seen starts the sentence of a finding about some arguments.
func seen(arguments []string, reach string, e catalog.CodeEffect) string {
	subject, verb := "The argument `"+strings.Join(arguments, "`, `")+"`", " becomes "
	if len(arguments) > 1 {
		subject, verb = "The arguments `"+strings.Join(arguments, "`, `")+"`", " become "
	}
	return subject + verb + reach + ", " + quoted(e, arguments...) + ", and no check or escaping was seen on the way."
}

// undeclaredOf returns the unchecked arguments whose names do not say that they hold a program of their own.
func undeclaredOf(e catalog.CodeEffect, words ...string) []string {
	return slices.DeleteFunc(slices.Clone(e.Unchecked), func(name string) bool { return pathvalue.HasWord(name, words...) })
}

func (r *review) checkProgram(e catalog.CodeEffect) {
	id, reach := catalog.ArgumentInShell, "part of a shell command"
	switch e.Interpreter {
	case catalog.ByEval:
		id, reach = catalog.ArgumentInEval, "part of code that is evaluated"
	case "":
		reach = "the program that is started"
	}
	arguments := undeclaredOf(e, "command", "commands", "cmd", "script", "code", "shell", "program", "executable")
	declared := len(arguments) < len(e.Unchecked) || r.entry.RunsAnything()
	switch {
	case declared && (!r.claimsToRead() || r.entry.Category.Dangerous()), r.entry.Category == catalog.Execute && startsWithArgument(e):
		// To run what the caller writes is what the tool is for.
	case e.Interpreter == "":
		r.find(id, catalog.RiskMedium, seen(e.Unchecked, reach, e), e, e.Unchecked...)
	default:
		r.find(id, catalog.RiskHigh, seen(e.Unchecked, reach, e), e, e.Unchecked...)
	}
	// A category says what a tool does when it is used as meant, so only a program that the caller writes whole raises it.
	if startsWithArgument(e) || e.Interpreter == catalog.ByEval && !quotedSlot.MatchString(e.Subject) {
		r.raise(catalog.Execute, "Its code runs what the caller writes in `"+e.Unchecked[0]+"`.")
	}
}

var quotedSlot = regexp.MustCompile(`["'][^"']*‹`)

func (r *review) checkSQL(e catalog.CodeEffect) {
	arguments := undeclaredOf(e, "sql", "where", "clause", "condition", "conditions", "statement", "statements")
	switch {
	case startsWithArgument(e):
		// The database's own rights, or a read-only transaction, may hold it to reading.
		if r.claimsToRead() && !slices.ContainsFunc(r.Effects, isReadOnlyMode) {
			r.find(catalog.ArgumentInSQL, catalog.RiskMedium, seen(e.Unchecked, "a whole SQL statement", e), e)
		}
	case len(arguments) == 0:
	case r.server.runsSQL || r.entry.Category.Dangerous():
		r.find(catalog.ArgumentInSQL, catalog.RiskMedium, seen(arguments, "part of the text of a SQL statement", e), e, arguments...)
	default:
		r.find(catalog.ArgumentInSQL, catalog.RiskHigh, seen(arguments, "part of the text of a SQL statement", e), e, arguments...)
	}
}

var readOnlyMode = regexp.MustCompile(`(?i)read[ _]?only|query_only`)

func isReadOnlyMode(e catalog.CodeEffect) bool {
	return e.Kind == catalog.CodeSQL && readOnlyMode.MatchString(e.Subject+e.Text)
}

func (r *review) checkPath(e catalog.CodeEffect) {
	if makesFolder.MatchString(e.Call) {
		return
	}
	verb := map[catalog.CodeKind]string{catalog.CodeFileRead: "read", catalog.CodeFileWrite: "written", catalog.CodeFileDelete: "deleted"}[e.Kind]
	severity, reach := catalog.RiskMedium, "part of a path that is "+verb
	if startsWithArgument(e) { // the tool takes any path, and most likely says so
		severity, reach = catalog.RiskLow, "a path that is "+verb
	}
	r.find(catalog.ArgumentInPath, severity, seen(e.Unchecked, reach, e), e, e.Unchecked...)
}
