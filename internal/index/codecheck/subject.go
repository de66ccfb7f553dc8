package codecheck

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
)

// A subject is read as the guard would read it in a call of one of these tools.
var (
	asCommand     = readerOf("run_shell_command", "Run a shell command.", "command")
	asSQL         = readerOf("execute_sql", "Execute any SQL statement.", "sql")
	asWrittenFile = readerOf("write_file", "Write a file.", "path")
	asReadFile    = readerOf("read_file", "Read a file.", "path")
)

var (
	argumentSlot = regexp.MustCompile(`‹[^›]*›`)
	unknownParts = regexp.MustCompile(argumentSlot.String() + `|` + catalog.Unresolved)
	scene        = effect.Scene{Home: "/home/user", Project: []string{"/project"}}
)

// effects are the kinds of effect that a subject has.
type effects []catalog.EffectKind

func (e effects) has(kinds ...catalog.EffectKind) bool {
	return slices.ContainsFunc(kinds, func(k catalog.EffectKind) bool { return slices.Contains(e, k) })
}

func readerOf(name, description, parameter string) func(subject string) effects {
	tool := sync.OnceValue(func() *effect.Tool {
		return effect.NewTool(catalog.Tool{Name: name, Description: description, InputSchema: json.RawMessage(`{"type":"object","properties":{"` + parameter + `":{"type":"string"}}}`)})
	})
	return func(subject string) (kinds effects) {
		for _, e := range effect.Read(tool(), map[string]any{parameter: unknownParts.ReplaceAllString(subject, "unknown")}, scene).Effects {
			kinds = union(kinds, e.Kind)
		}
		return kinds
	}
}

// startsWithArgument reports whether the caller writes the start of a subject, and so all that it does.
func startsWithArgument(e catalog.CodeEffect) bool {
	return strings.HasPrefix(strings.TrimLeft(e.Subject, `"' `), "‹")
}

// isPartlyUnknown reports whether a subject has parts that are neither fixed nor arguments.
func isPartlyUnknown(e catalog.CodeEffect) bool {
	return strings.Contains(e.Subject, catalog.Unresolved)
}

// quoted returns a subject for a sentence. Of a long one, it keeps the part that has the first of the given arguments.
func quoted(e catalog.CodeEffect, arguments ...string) string {
	const longest = 100
	text := strings.Join(strings.Fields(e.Subject), " ")
	subject := []rune(text)
	if len(arguments) > 0 && len(subject) > longest {
		before, _, found := strings.Cut(text, "‹"+arguments[0]+"›")
		if skip := utf8.RuneCountInString(before) - longest/2; found && skip > 0 {
			subject = append([]rune(catalog.Unresolved), subject[skip:]...)
		}
	}
	if len(subject) > longest {
		subject = append(subject[:longest], []rune(catalog.Unresolved)...)
	}
	return "`" + string(subject) + "`"
}
