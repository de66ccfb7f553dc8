package eval

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// readAddTool reads server.AddTool(tool, handler) and AddTool(server, tool, handler).
func readAddTool(r *recognizer, u use) value {
	if len(u.args) == 3 {
		u.server, u.args = serverIn(u.args[0]), u.args[1:]
	}
	return readGoTool(r, u)
}

// readRegisterTool reads RegisterTool(name, description, handler) and RegisterTool(tool, handler).
func readRegisterTool(r *recognizer, u use) value {
	if len(u.args) != 3 || is[*object](u.arg(0)) {
		return readGoTool(r, u)
	}
	r.register(definition{name: u.arg(0), description: u.arg(1), handler: u.arg(2)}, u.server, u.call)
	return null
}

func readGoTools(r *recognizer, u use) value {
	r.registerAll(u.rest(0), u.server, u.call, unchanged)
	return null
}

func readGoRemoval(r *recognizer, u use) value {
	for _, name := range u.rest(0) {
		r.under(name.likelihood, func() { r.remove(name.value, u.server) })
	}
	return null
}

func readGoTool(r *recognizer, u use) value {
	if pair, ok := u.arg(0).(*list); ok && len(u.args) == 1 && len(pair.items) == 2 { // the two results of one call
		u.args = values(pair.items)
	}
	r.registerAll([]item{{u.arg(0), always}}, u.server, u.call, func(d definition) definition {
		d.handler = cmp.Or(d.handler, u.arg(1))
		return d
	})
	return null
}

func isToolStruct(n *syntax.Node) bool {
	return n.Is(syntax.Composite) && n.Z.Is(syntax.Member) && n.Z.Text == "Tool"
}

// readToolStruct notes a tool, with any typed handler that the helper which makes it was given.
// Such helpers derive the schema from the handler by reflection.
func readToolStruct(r *recognizer, u use) value {
	if i := slices.IndexFunc(r.frame.args, func(v value) bool { return is[*function](v) && r.handlerSchema(v) != nil }); i >= 0 {
		r.handlers[u.arg(0).(*object)] = r.frame.args[i]
	}
	r.consider(u.arg(0), u.scope)
	return null
}

// isGoSDK reports whether an import is a library for MCP.
func isGoSDK(origin string) bool {
	return strings.Contains(origin, "mcp") || strings.Contains(path.Dir(origin), "modelcontextprotocol")
}

var (
	optionTypes = map[string]string{
		"WithString": "string", "WithNumber": "number", "WithInteger": "integer", "WithBoolean": "boolean",
		"WithArray": "array", "WithObject": "object", "WithAny": "",
	}
	optionFields = map[string]string{
		"WithDescription": "Description", "WithToolTitle": "Title", "WithToolAnnotation": "Annotations", "WithRawInputSchema": "RawInputSchema",
	}
	optionHints = map[string]string{
		"WithTitleAnnotation": "Title", "WithReadOnlyHintAnnotation": "ReadOnlyHint", "WithDestructiveHintAnnotation": "DestructiveHint",
		"WithIdempotentHintAnnotation": "IdempotentHint", "WithOpenWorldHintAnnotation": "OpenWorldHint",
	}
	propertyOptions = map[string]string{
		"Description": "description", "Title": "title", "DefaultString": "default", "DefaultNumber": "default", "DefaultBool": "default",
		"Min": "minimum", "Max": "maximum", "MinLength": "minLength", "MaxLength": "maxLength", "Pattern": "pattern",
		"MinItems": "minItems", "MaxItems": "maxItems", "Items": "items", "Properties": "properties",
	}
)

// readNewTool is NewTool(name, options...), or one of its kin that take a description second.
func readNewTool(r *recognizer, u use) value {
	tool := r.record("Name", u.arg(0))
	tool.kind = r.external("Tool", u.callee.origin)
	if textOf(u.arg(1)) != "" {
		r.put(tool, "Description", u.arg(1))
		if is[*object](u.arg(2)) && u.arg(2).(*object).class != nil {
			r.put(tool, "InputSchema", r.structSchema(u.arg(2).(*object).class, 0))
		} else if schema := r.handlerSchema(u.arg(2)); schema != nil {
			r.put(tool, "InputSchema", schema)
		} else {
			r.put(tool, "RawInputSchema", u.arg(2))
		}
	} else {
		for _, option := range u.rest(1) {
			r.perhaps(option.likelihood, func() { r.call(option.value, with(tool)) })
		}
	}
	r.noticeObject(tool, u.node, u.scope)
	return tool
}

// readGoOption applies one of mcp-go's options to a tool.
func readGoOption(r *recognizer, u use) value {
	option := u.callee
	tool, ok := u.arg(0).(*object)
	switch kind, isProperty := optionTypes[option.name]; {
	case !ok || tool.kind == nil:
		return nil
	case isProperty:
		r.addOptionProperty(tool, kind, option)
	case optionHints[option.name] != "":
		annotations := r.clone(tool.get("Annotations"))
		annotations.kind = tool.kind
		r.put(annotations, optionHints[option.name], option.arg(0))
		r.put(tool, "Annotations", annotations)
	case optionFields[option.name] != "":
		r.put(tool, optionFields[option.name], option.arg(0))
	case option.name == "WithInputSchema":
		r.put(tool, "InputSchema", r.typeArgumentSchema(option))
	}
	return null
}

func (r *recognizer) addOptionProperty(tool *object, kind string, option *term) {
	schema, ok := tool.get("InputSchema").(*object)
	if !ok {
		schema = r.newSchemaBuilder().schema()
		r.put(tool, "InputSchema", schema)
	}
	name, property := textOf(option.arg(0)), r.newObject()
	if name == "" {
		return
	}
	r.putText(property, "type", kind)
	for _, setting := range option.args[1:] {
		t, ok := settle(setting).(*term)
		switch {
		case !ok || !r.work(1):
		case t.name == "Required":
			r.put(schema, "required", appendTo(r.machine, with(r.lookupKey(schema, str("required"), null), str(name))))
		case t.name == "Enum":
			r.put(property, "enum", r.newList(t.args...))
		case t.name == "WithStringItems":
			r.put(property, "items", r.record("type", str("string")))
		case propertyOptions[t.name] != "":
			r.put(property, propertyOptions[t.name], t.arg(0))
		}
	}
	r.setMember(schema.get("properties"), str(name), property)
}
