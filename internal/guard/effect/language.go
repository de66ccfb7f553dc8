package effect

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// A language is what an argument is written in.
type language int

const (
	noLanguage language = iota
	sqlLanguage
	shellLanguage
	manifestLanguage
	codeLanguage    // of a general programming language
	unknownLanguage // input for whatever program is running
)

var (
	shellNames    = setOf("command cmd commandline cmdline bash sh argv script")
	codeNames     = setOf("code javascript js python expression function")
	otherScripts  = setOf("python javascript js node browser page applescript osascript lua evaluate eval")
	manifestNames = setOf("manifest yaml patch")
)

// languageOf goes by the parameter's name, and by the classifier's reading of its description.
func (t *Tool) languageOf(path string) language {
	path = strings.TrimRight(path, ".*")
	words := pathvalue.Words(path[strings.LastIndexByte(path, '.')+1:])
	if len(words) == 0 || len(t.parameters[path].Enum) > 0 {
		return noLanguage
	}
	signalled := func(id catalog.SignalID) bool {
		return slices.Contains(t.Signals, catalog.Signal{ID: id, Parameter: path})
	}
	switch last := words[len(words)-1]; {
	case last == "sql" || signalled(catalog.SignalQuery), (last == "query" || last == "statement") && t.named("sql query") && len(t.parameters) == 0:
		return sqlLanguage
	case shellNames.has(last) && words[0] != "sub" && (last != "script" || !otherScripts.inAny(t.nameWords)):
		return shellLanguage
	case manifestNames.inAny(words) && (t.named("kubectl kubernetes helm resource apply") || words[0] == "manifest"):
		return manifestLanguage
	case (codeNames[last] || last == "script") && (signalled(catalog.SignalCommand) || t.Category == catalog.Execute):
		return codeLanguage
	case t.Category == catalog.Execute && (last == "input" || last == "stdin" || last == "keys" || last == "text" && t.named("terminal")):
		return unknownLanguage
	}
	return noLanguage
}

// looksLikeSQL matches a statement in a parameter that is not said to hold one.
var looksLikeSQL = regexp.MustCompile(`(?is)^\s*(select\b.*\bfrom\b|(with\s.*)?(delete\s+from|insert\s+into|update\s+\S+\s+set)\b|(drop|alter|truncate|create)\s+(table|database|schema|role|user)\b|(grant|revoke)\s.*\s(to|from)\s|(begin|commit|rollback)\s*;)`)

// programs reads the arguments that hold SQL, commands, manifests or code. It reports whether those are all that the tool does.
func (r *reader) programs(t *Tool, arguments map[string]any, values []value) (carried bool) {
	key, argv := t.commandLine(arguments)
	if argv != nil {
		r.at(value{key, key, strings.Join(argv, " ")})
		r.nested(r.words, func(string) { r.run(command{argv: argv}) })
		carried = t.declares(key)
	}
	for _, v := range values {
		r.at(v)
		switch l := t.languageOf(v.path); {
		case strings.TrimSpace(v.text) == "", argv != nil && strings.TrimRight(v.path, ".*") == key:
		case l == sqlLanguage:
			r.nested(v.text, r.query)
			carried = carried || t.declares(v.path)
		case l == shellLanguage:
			r.nested(v.text, r.shell)
			carried = carried || t.declares(v.path)
		case l == manifestLanguage && !strings.Contains(v.path, "."):
			r.nested(v.text, r.manifest)
		case l == codeLanguage:
			r.nested(v.text, r.code)
		case l == unknownLanguage:
			r.typedInput(v.text)
		case v.path == "shell" && !shells[programName(v.text)], strings.HasPrefix(v.path, "env.") && !harmlessVariables.MatchString(v.name):
			r.add(catalog.Opaque, v.name)
		case pathvalue.HasWord(v.name, "query", "statement") && !t.named("search") && looksLikeSQL.MatchString(v.text[:min(len(v.text), 4096)]):
			r.nested(v.text, r.sql)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if object, ok := arguments[name].(map[string]any); ok && t.languageOf(name) == manifestLanguage {
			text, _ := json.Marshal(object) // it was decoded from JSON
			r.argument = "args." + name
			r.nested(string(text), r.manifest)
		}
	}
	return carried
}

// typedInput reads text for a program that is not known, which may be a shell, a database or an interpreter.
func (r *reader) typedInput(text string) {
	r.add(catalog.Opaque, "")
	r.harmIn(text, (*reader).shell)
	r.harmIn(text, (*reader).code)
	if looksLikeSQL.MatchString(text[:min(len(text), 4096)]) {
		r.harmIn(text, (*reader).sql)
	}
}

// commandLine returns the words of a command that a call gives as a list, or in parts: for a tool
// that stands for one program, such as kubectl_generic, a subcommand and its operands. The key is that of its first part.
func (t *Tool) commandLine(arguments map[string]any) (key string, argv []string) {
	parts := func(names ...string) (words []string) {
		for _, name := range names {
			for _, v := range flatten(arguments[name], "", "", nil) {
				words = append(words, v.text)
			}
		}
		return words
	}
	key, line := first[string](arguments, "command", "cmd")
	rest := parts("args", "arguments")
	i := slices.IndexFunc(t.nameWords, func(word string) bool { return len(programTable()[word]) > 4 })
	standsForProgram := i >= 0 && !t.named("create exec") && !strings.HasPrefix(strings.TrimSpace(line), t.nameWords[i]+" ")
	switch listKey, list := first[[]any](arguments, "command", "cmd", "argv"); {
	case list != nil && t.languageOf(listKey) == shellLanguage:
		key, argv = listKey, append(parts(listKey), rest...)
	case standsForProgram && line == "" && rest != nil:
		key, argv = "args", rest
	case line != "" && t.languageOf(key) == shellLanguage && (standsForProgram || rest != nil) && !strings.ContainsAny(line, ";&|$`<>\"'\n"):
		argv = slices.Concat(strings.Fields(line), parts("subCommand", "resourceType", "name"), rest)
		for _, flag := range flatten(arguments["flags"], "", "", nil) {
			argv = append(argv, "--"+flag.name+"="+flag.text)
		}
	}
	if standsForProgram && len(argv) > 0 && argv[0] != t.nameWords[i] {
		argv = slices.Insert(argv, 0, t.nameWords[i])
	}
	if len(argv) == 0 {
		return "", nil
	}
	return key, argv
}

var (
	graphQLRead     = regexp.MustCompile(`^\s*(\{|query\b)`)
	graphQLMutation = regexp.MustCompile(`\bmutation\b[^{]*\{\s*(?:\w+\s*:\s*)?(\w+)`)
	cypher          = regexp.MustCompile(`(?i)^\s*(optional\s+)?match\s*\(`)
	cypherChange    = regexp.MustCompile(`(?i)\b(create|set|delete|merge|remove|call|drop|load|foreach)\b`)
)

// query reads SQL, or the GraphQL or Cypher that stands in its place.
func (r *reader) query(text string) {
	switch mutation := graphQLMutation.FindStringSubmatch(text); {
	case mutation != nil:
		r.mutation(mutation[1])
	case graphQLRead.MatchString(text) && !strings.Contains(text, "mutation") && !strings.Contains(text, ";"):
		r.add(catalog.Reads, "")
	case cypher.MatchString(text) && !cypherChange.MatchString(text):
		r.add(catalog.Reads, "")
	default:
		r.sql(text)
	}
}

func (r *reader) mutation(name string) {
	words := pathvalue.Words(name)
	if verbOf(words) == catalog.Destroys {
		r.add(catalog.Destroys, name)
	} else {
		r.operation(catalog.Writes, words, name)
	}
}
