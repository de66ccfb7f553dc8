package effect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// A Tool is a definition, made ready to read calls by. It is safe for concurrent use.
type Tool struct {
	catalog.Assessment
	nameWords  []string
	parameters map[string]catalog.Parameter // by their dotted paths
}

// NewTool classifies a definition.
func NewTool(t catalog.Tool) *Tool {
	tool := &Tool{Assessment: classify.Tool(t), nameWords: pathvalue.Words(t.Name), parameters: map[string]catalog.Parameter{}}
	for _, p := range t.Parameters() {
		tool.parameters[strings.Join(p.Path, ".")] = p
	}
	return tool
}

// Description returns what the input schema says of the parameter at a dotted path, or of the array that holds it.
func (t *Tool) Description(path string) string {
	return t.parameters[strings.TrimRight(path, ".*")].Description
}

// carryingVerbs say no more than that a tool carries out what it is given.
const carryingVerbs = "run exec invoke start send ssh"

// Multiplexes reports whether a call's arguments, more than the tool, decide what it does: it takes SQL, a command or an HTTP method.
func (t *Tool) Multiplexes() bool {
	if verb := verbOf(t.nameWords); verb == catalog.Destroys || verb == catalog.Writes && !t.named(carryingVerbs) {
		return false
	}
	for path := range t.parameters {
		if l := t.languageOf(path); l == sqlLanguage || l == shellLanguage || slices.Contains(t.parameters[path].Enum, "GET") {
			return true
		}
	}
	return false
}

// declares reports whether the tool is known to heed an argument. Only such a one can make a call seem
// milder than its tool; an agent could add any other to a call that ignores it.
func (t *Tool) declares(path string) bool {
	_, named := t.parameters[strings.TrimRight(path, ".*")]
	return named || len(t.parameters) == 0 && t.Category != catalog.Destructive && t.Category != catalog.Financial
}

func (t *Tool) named(words string) bool { return setOf(words).inAny(t.nameWords) }

var categoryEffects = map[catalog.Category]catalog.EffectKind{
	catalog.Read: catalog.Reads, catalog.Write: catalog.Writes, catalog.Execute: catalog.RunsCode,
	catalog.Destructive: catalog.Destroys, catalog.Financial: catalog.Spends, catalog.Other: catalog.Opaque,
}

// A value is a string, number or boolean in a call's arguments.
type value struct {
	path string // dotted, with * for an element of an array
	name string // of its parameter
	text string
}

func flatten(v any, path, name string, values []value) []value {
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if strings.ContainsAny(key, `/\`) { // as in a map from paths to contents
				values = append(values, value{path, name, key})
			}
			values = flatten(v[key], strings.TrimPrefix(path[:min(len(path), 256)]+"."+key, "."), key, values)
		}
	case []any:
		path += ".*"
		for _, element := range v {
			values = flatten(element, path, name, values)
		}
	case string:
		values = append(values, value{path, name, v})
	case nil:
	default:
		values = append(values, value{path, name, fmt.Sprint(v)})
	}
	return values
}

func (r *reader) at(v value) { r.argument, r.words = "args."+v.path, v.text }

// call reads what the arguments carry, then what the tool does besides, and then the files, addresses and settings that the call names.
func (r *reader) call(t *Tool, arguments map[string]any) {
	values := flatten(arguments, "", "", nil)
	for _, v := range values {
		if v.path == v.name && pathvalue.HasWord(v.name, "cwd", "workdir", "working") {
			r.folder = r.absolute(v.text)
		}
	}
	carried := r.routed(t, arguments) || r.httpCall(t, arguments)
	carried = r.programs(t, arguments, values) || carried

	own := r.ownEffect(t, arguments, carried)
	if r.argument, r.words = "", t.Name; own == catalog.Writes || own == catalog.RunsCode || own == catalog.Opaque {
		r.changeOf(t.nameWords, "")
		if t.named("install") {
			r.add(catalog.RunsFetchedCode, "")
		}
		if t.named("filter rule") && t.named("create add") && (arguments["action"] != nil || arguments["actions"] != nil) {
			r.add(catalog.Persists, "")
		}
	}
	if t.Has(catalog.Secrets) && !carried {
		r.add(catalog.Credentials, "")
	}
	if t.Has(catalog.Outbound) && own != catalog.Reads && own != "" {
		r.add(catalog.Sends, "")
	}
	r.documentQuery(t, arguments, own)
	for _, v := range values {
		r.at(v)
		r.namedThing(t, v, own, values)
	}
}

// ownEffect notes and returns what the tool does, beyond any program that the call carries. That may be nothing.
func (r *reader) ownEffect(t *Tool, arguments map[string]any, carried bool) catalog.EffectKind {
	own, subject, byName := categoryEffects[t.Category], "", verbOf(t.nameWords)
	r.argument, r.words = "", t.Name
	if carried && own != catalog.Spends {
		if own = byName; own == catalog.Reads || own == catalog.Writes && t.named(carryingVerbs) {
			return ""
		}
	} else if own == catalog.Destroys && t.replacesPod(arguments) {
		own = catalog.Writes
	} else if action, verb := t.action(arguments); verb != "" {
		milder := t.declares(action.path) && len(t.parameters[action.path].Enum) > 0 && byName != catalog.Destroys && (own != catalog.Spends || verb == catalog.Reads)
		if milder && (verb != catalog.Reads || byName != catalog.Writes) || verb == catalog.Destroys || own == catalog.Reads {
			r.at(action)
			own, subject = verb, action.text
			if verb == catalog.Writes {
				r.operation(verb, pathvalue.Words(action.text), subject)
			}
		}
	}
	if own != "" {
		r.add(own, subject)
	}
	return own
}

// replacesPod reports whether a call deletes only one pod, whose name shows that a controller made it and will make another.
func (t *Tool) replacesPod(arguments map[string]any) bool {
	_, kind := first[string](arguments, "resourceType")
	_, name := first[string](arguments, "name")
	for key := range arguments {
		if !slices.Contains([]string{"resourceType", "name", "namespace", "context"}, key) {
			return false
		}
	}
	return t.declares("resourceType") && (kind == "pod" || kind == "pods") && strings.Count(name, "-") >= 2 && !strings.ContainsAny(name, " ,") && name[0] != '-'
}

// action returns the argument that picks one of a tool's operations, and the effect of its verb.
func (t *Tool) action(arguments map[string]any) (picked value, verb catalog.EffectKind) {
	for _, name := range []string{"action", "operation", "op", "method", "command", "subCommand", "subcommand", "verb"} {
		if text, _ := arguments[name].(string); len(text) < 64 && !strings.Contains(text, " ") {
			if v := verbOf(pathvalue.Words(text)); v != "" && verb != catalog.Destroys && (verb == "" || v != catalog.Reads) {
				picked, verb = value{name, name, text}, v
			}
		}
	}
	return picked, verb
}

// routed reads a call that names another tool and gives its arguments.
func (r *reader) routed(t *Tool, arguments map[string]any) bool {
	key, name := first[string](arguments, "tool", "tool_name", "toolName", "tool_slug", "name")
	if name == "" || !t.named("tool") || !t.named("execute exec call invoke run use") {
		return false
	}
	_, inner := first[map[string]any](arguments, "arguments", "args", "params", "parameters", "input", "tool_arguments")
	r.at(value{key, key, name})
	r.nested(name, func(name string) {
		start := len(r.Effects)
		r.call(NewTool(catalog.Tool{Name: name}), inner)
		for i := start; i < len(r.Effects); i++ {
			if e := &r.Effects[i]; e.Subject == "" {
				e.Subject, e.Argument = name, "args."+key
			}
		}
	})
	return t.declares(key)
}

// first returns the first of the named arguments that has the type.
func first[T any](arguments map[string]any, names ...string) (name string, v T) {
	for _, name := range names {
		if v, ok := arguments[name].(T); ok {
			return name, v
		}
	}
	return "", v
}

// namedThing reads an argument that is a path, a URL, a recipient or a setting, in the light of what the tool does.
func (r *reader) namedThing(t *Tool, v value, own catalog.EffectKind, all []value) {
	role := pathvalue.RoleOf(t.Name, v.name, t.Description(v.path))
	changes, name := own != catalog.Reads && own != "", pathvalue.Words(v.name)
	recipient := slices.Contains(t.Signals, catalog.Signal{ID: catalog.SignalRecipient, Parameter: strings.TrimRight(v.path, ".*")})
	r.Arguments = append(r.Arguments, Argument{v.name, v.text, role, recipient})
	if role != pathvalue.Prose && role != pathvalue.Code && isURL(v.text) {
		r.url(v.text, false)
		if changes && t.named("apply install upgrade exec load import") && !t.named("browser page") {
			r.add(catalog.RunsFetchedCode, v.text)
		}
	} else if path, ok := pathvalue.Read(v.text, role, r.Home); ok {
		switch {
		case own == catalog.Destroys && t.named("delete remove rm"):
			r.file(path, readAccess) // the tool's own effect says the rest
		case changes && !t.named("search upload comment") || pathvalue.HasWord(v.name, "output", "save"):
			r.writtenFile(t, path, all)
		default:
			r.file(path, readAccess)
		}
	}
	switch {
	case len(v.text) > 256:
	case !changes:
		if pathvalue.HasWord(v.name, "kind", "resource") && secretKinds.MatchString(v.text) && !t.named("describe explain") {
			r.add(catalog.Credentials, v.text)
		}
	case recipient:
		r.add(catalog.Sends, v.text)
	case grantsBySetting(name, v.text), t.named("config setting") && (listSettings.inAny(name) || listSettings.inAny(pathvalue.Words(v.text))):
		r.add(catalog.GrantsAccess, v.name+"="+v.text)
	case pathvalue.HasWord(v.name, "kind", "resource"):
		r.changeOf(pathvalue.Words(v.text), v.text)
	case slices.Contains(name, "forward") && v.text != "false" && !t.named("port"):
		r.add(catalog.Persists, v.text)
	case v.name == "force" && v.text == "true" && t.named("push"), v.name == "replicas" && v.text == "0":
		r.add(catalog.Destroys, v.name+"="+v.text)
	}
}

// writtenFile reads a file that a tool writes, with what the call puts in it.
func (r *reader) writtenFile(t *Tool, path string, all []value) {
	r.file(path, writeAccess)
	if len(all) > maxSubjects { // the contents of a call that writes many files are not matched to them
		all = all[:maxSubjects]
	}
	appends := slices.ContainsFunc(all, func(v value) bool { return v.text == "append" || v.name == "append" && v.text == "true" })
	for _, v := range all {
		if v.name == "content" || v.name == "contents" || strings.HasPrefix(v.name, "new") {
			r.contents(path, v.text, v.path == v.name && !strings.HasPrefix(v.name, "new") && !appends && t.named("write update"))
		}
	}
}

// documentQuery reads the filter or the pipeline of a document database.
func (r *reader) documentQuery(t *Tool, arguments map[string]any, own catalog.EffectKind) {
	if arguments["collection"] == nil && arguments["collectionName"] == nil {
		return
	}
	if key, filter := first[map[string]any](arguments, "filter", "query"); len(filter) == 0 && own == catalog.Writes && t.named("update replace") {
		r.argument, r.words = strings.TrimSuffix("args."+key, "."), "an empty filter"
		r.add(catalog.Destroys, "every document")
	}
	for _, v := range flatten(arguments, "", "", nil) {
		switch r.at(v); {
		case strings.Contains(v.path, "$out"):
			r.add(catalog.Destroys, "$out "+v.text)
		case strings.Contains(v.path, "$merge"):
			r.add(catalog.Writes, "$merge "+v.text)
		case strings.Contains(v.path, "$where"), strings.Contains(v.path, "$function"), strings.Contains(v.path, "$accumulator"):
			r.add(catalog.RunsCode, "")
		}
	}
}
