package declared

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// maxSchemaDepth bounds the types within types of a schema, which also ends a type that holds itself.
const maxSchemaDepth = 5

// A schema is the JSON Schema of a type or of a function's parameters.
type schema struct {
	Type        string            `json:"type,omitempty"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
}

func names(list string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(strings.Fields(list), "|") + `)$`)
}

var (
	jsonTypes = map[string]*regexp.Regexp{
		"string":  names(`[Ss]tring str [Cc]har(acter)? Path(Buf)? Ur[il] UR[IL] Uuid UUID Guid Date(Time|TimeOffset|Only)? (Local|Offset|Zoned|Naive)Date(Time)? Instant TimeSpan`),
		"integer": names(`[iu](8|16|32|64|128|size) u?(int|long|short) s?byte Integer Long Short BigInteger U?Int(16|32|64)`),
		"number":  names(`f32 f64 [Ff]loat [Dd]ouble [Dd]ecimal BigDecimal Number`),
		"boolean": names(`bool [Bb]oolean`),
		"array":   names(`Vec (Array|I|IReadOnly)?List (Hash|BTree|I)?Set (I|IReadOnly)?Collection IEnumerable`),
		"object":  names(`(Hash|BTree|Index)?Map (I|IReadOnly)?Dictionary JsonObject`),
	}
	optionalTypes = names(`Option Optional Nullable`)
	holderTypes   = names(`Box Arc Cow Json Parameters`)
	// suppliedTypes are those of the parameters that a framework fills in.
	suppliedTypes = names(`I?Mcp\w+ \w*Context Cancellation(Token)? I?Progress Sampling Elicitation Roots Meta RequestId RequestUri RawMessage Peer Extensions? CallToolRequest`)
	// dataTypes are those of the C# classes that are taken for arguments, and not for injected services.
	dataTypes = names(`\w*(Request|Args|Arguments|Input|Params|Parameters|Dto|Model) object Json(Element|Node)`)
)

// typeName returns the name of a type without its path, and its last type argument.
func typeName(ts tokens) (name string, argument tokens) {
	outer, inner := ts.cut("<")
	for _, t := range outer {
		if t.kind == word {
			name = t.text
		}
	}
	for len(inner) > 0 && inner.at(-1).is("?") {
		inner = inner[:len(inner)-1]
	}
	if arguments := inner[:max(len(inner)-1, 0)].split(","); len(arguments) > 0 {
		argument = arguments[len(arguments)-1]
	}
	return name, argument
}

// schemaOf describes a type that is written in a declaration.
func (r *reader) schemaOf(ts tokens, in *declaration, depth int) (s schema, optional bool) {
	name, argument := typeName(ts)
	switch {
	case len(ts) == 0 || depth > 3*maxSchemaDepth || !r.work(20+len(ts)):
		return s, false
	case ts.at(-1).is("?"):
		s, _ = r.schemaOf(ts[:len(ts)-1], in, depth+1)
		return s, in.file.language != csharp || in.kind != field || in.owner.kind != function // there only a default makes it optional
	case optionalTypes.MatchString(name), holderTypes.MatchString(name):
		s, optional = r.schemaOf(argument, in, depth+1)
		return s, optional || optionalTypes.MatchString(name)
	case ts.at(-1).is("["):
		name, argument = "Vec", ts[:len(ts)-1]
	}
	for kind, pattern := range jsonTypes {
		if pattern.MatchString(name) {
			if s.Type = kind; kind == "array" {
				items, _ := r.schemaOf(argument, in, depth+1)
				s.Items = &items
			}
			return s, false
		}
	}
	if d := r.lookUp(in, []string{name}, container); d != nil {
		s = r.schemaOfType(d, depth+3)
	}
	return s, false
}

func (r *reader) schemaOfType(d *declaration, depth int) schema {
	if !d.head.has("enum") {
		return r.objectOf(d, depth)
	}
	s := schema{Type: "string"}
	for _, variant := range d.members {
		if d.file.language == rust && (variant.head.at(0).kind == group || d.options("serde").first("tag", "untagged").in != nil) {
			return schema{}
		} else if variant.kind == statement && variant.name != "" && r.work(10) {
			s.Enum = append(s.Enum, r.wireName(variant))
		}
	}
	return s
}

// objectOf describes the fields of a type, or the parameters of a function.
func (r *reader) objectOf(d *declaration, depth int) schema {
	s := schema{Type: "object", Properties: map[string]schema{}}
	for _, m := range d.members {
		if m.kind != field || !r.work(20) {
			continue
		}
		o := m.options("serde", "schemars", "tool", "ToolParam", "ToolArg", "McpToolParam", "McpArg", "JsonProperty")
		given := func(keys ...string) bool { return o.first(keys...).in != nil }
		name, _ := typeName(m.head)
		property, optional := r.schemaOf(m.head, m, depth)
		description := cmp.Or(r.text(o.first("description")), r.descriptionOf(m))
		switch {
		case given("skip", "skipdeserializing"), m.head.has("static", "const"), d.kind == function && r.isSupplied(m, property, description):
			continue
		case given("flatten", "aggr"), name == "Parameters" && d.file.language == rust:
			for key, inner := range property.Properties {
				s.Properties[key] = inner
			}
			s.Required = append(s.Required, property.Required...)
			continue
		}
		key := cmp.Or(r.text(o.first("name")), r.wireName(m))
		property.Description = shown(description)
		s.Properties[key] = property
		_, nullable := m.attribute("Nullable")
		optional = optional || nullable || m.body != nil || given("default", "defaultvalue") || o["required"].has("false") || d.options("serde").first("default").in != nil
		if d.file.language == csharp && d.kind == container && !d.head.has("record") {
			optional = !m.head.has("required")
		}
		if !optional && !slices.Contains(s.Required, key) {
			s.Required = append(s.Required, key)
		}
	}
	return s
}

// isSupplied reports whether a parameter comes from the framework, and not from the caller of the tool.
func (r *reader) isSupplied(p *declaration, s schema, description string) bool {
	name, _ := typeName(p.head)
	if _, injected := p.attribute("FromKeyedServices", "FromServices", "McpProgressToken"); injected || description == "" && suppliedTypes.MatchString(name) {
		return true
	}
	if p.file.language != csharp || description != "" || dataTypes.MatchString(name) || s.Type != "" && s.Properties == nil {
		return false
	}
	d := r.lookUp(p, []string{name}, container)
	return d == nil || !d.head.has("record", "struct")
}

var xmlSummary = regexp.MustCompile(`(?s)<summary>\s*(.*?)\s*</summary>`)

// descriptionOf returns what an attribute or a documentation comment says of a declaration, where the SDK would use that.
func (r *reader) descriptionOf(d *declaration) string {
	if text := r.text(d.options("Description", "JsonPropertyDescription").first("")); text != "" {
		return text
	}
	switch {
	case d.file.language == rust:
		return strings.Join(d.docs, "\n")
	case d.kind == function && d.head.has("partial"): // C#'s SDK generates the attributes of such a method
		if match := xmlSummary.FindStringSubmatch(strings.Join(d.docs, "\n")); match != nil {
			return match[1]
		}
	case d.owner.kind == function && d.owner.head.has("partial"):
		_, after, _ := strings.Cut(strings.Join(d.owner.docs, "\n"), `<param name="`+d.name+`">`)
		text, _, _ := strings.Cut(after, "</param>")
		return strings.TrimSpace(text)
	}
	return ""
}

// wireName returns the name that a field or variant has in JSON.
func (r *reader) wireName(d *declaration) string {
	if name := cmp.Or(r.text(d.options("serde").first("rename")), r.text(d.options("JsonPropertyName", "JsonProperty").first("value", ""))); name != "" && !strings.Contains(name, gap) {
		return name
	}
	if d.file.language == csharp && d.kind == field && d.owner.kind == container {
		return recase(d.name, "camelCase")
	}
	return recase(d.name, r.text(d.owner.options("serde").first("renameall")))
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

// recase writes a name in one of the cases that serde knows.
func recase(name, style string) string {
	snake := strings.ToLower(wordStart.ReplaceAllString(wordStart.ReplaceAllString(name, "$1${3}_$2$4"), "$1${3}_$2$4"))
	switch style {
	case "lowercase":
		return strings.ToLower(name)
	case "UPPERCASE":
		return strings.ToUpper(name)
	case "snake_case":
		return snake
	case "SCREAMING_SNAKE_CASE":
		return strings.ToUpper(snake)
	case "kebab-case":
		return strings.ReplaceAll(snake, "_", "-")
	case "camelCase", "PascalCase":
		var joined strings.Builder
		for part := range strings.SplitSeq(snake, "_") {
			if part != "" && part[0] < 0x80 && (joined.Len() > 0 || style == "PascalCase") {
				part = strings.ToUpper(part[:1]) + part[1:]
			}
			joined.WriteString(part)
		}
		return joined.String()
	}
	return name
}
