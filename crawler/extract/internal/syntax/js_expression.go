package syntax

import "strings"

// jsExpression lowers an expression or a pattern.
func jsExpression(t *tree) *Node {
	if t == nil {
		return nil
	}
	return at(t, jsNode(t))
}

func jsNode(t *tree) *Node {
	switch t.kind {
	case "string":
		return text(jsString(t))
	case "template_string":
		return jsTemplate(t)
	case "number":
		return &Node{Kind: Number, Text: t.text}
	case "true", "false":
		return &Node{Kind: Bool, Text: t.kind}
	case "null":
		return &Node{Kind: Null}
	case "undefined":
		return &Node{Kind: Undefined}
	case "regex":
		return &Node{Kind: Regexp, Text: t.get("pattern").source(), X: text(t.get("flags").source())}
	case "array":
		return &Node{Kind: Array, List: lowerAll(t.named(), jsExpression)}
	case "array_pattern":
		return jsArrayPattern(t)
	case "object", "object_pattern":
		return &Node{Kind: Object, List: lowerAll(t.named(), jsProperty)}
	case "function", "function_expression", "generator_function", "arrow_function":
		return jsFunction(t)
	case "class":
		return jsClass(t)
	case "binary_expression":
		return binary(jsExpression(t.get("left")), t.operator(), jsExpression(t.get("right")))
	case "unary_expression":
		return &Node{Kind: Unary, Text: t.operator(), X: jsExpression(t.get("argument"))}
	case "ternary_expression":
		return &Node{Kind: Ternary, X: jsExpression(t.get("condition")), Y: jsExpression(t.get("consequence")), Z: jsExpression(t.get("alternative"))}
	case "assignment_expression":
		return assign(jsExpression(t.get("left")), jsExpression(t.get("right")))
	case "augmented_assignment_expression":
		return update(jsExpression(t.get("left")), strings.TrimSuffix(t.operator(), "="), jsExpression(t.get("right")))
	case "update_expression":
		step := update(jsExpression(t.get("argument")), strings.TrimPrefix(strings.TrimPrefix(t.operator(), "+"), "-"), one())
		if strings.HasSuffix(t.text, "++") {
			return binary(step, "-", one())
		}
		return step
	case "assignment_pattern":
		return &Node{Kind: Default, X: jsExpression(t.get("left")), Y: jsExpression(t.get("right"))}
	case "sequence_expression":
		return sequence(lowerAll(t.named(), jsExpression)...)
	case "spread_element", "rest_pattern":
		return &Node{Kind: Spread, X: jsExpression(t.first())}
	case "yield_expression":
		if t.find("*") != nil {
			return &Node{Kind: Yield, X: &Node{Kind: Spread, X: jsExpression(t.first())}}
		}
		return &Node{Kind: Yield, X: jsExpression(t.first())}
	case "identifier", "this", "super", "import", "shorthand_property_identifier", "shorthand_property_identifier_pattern", "type_identifier":
		return name(t.text)
	case "meta_property":
		if t.text == "new.target" {
			return member(name("this"), "constructor")
		}
		return member(name("import"), "meta")
	case "member_expression":
		return &Node{Kind: Member, Flags: jsChaining(t), X: jsExpression(t.get("object")), Text: t.get("property").source()}
	case "subscript_expression":
		return &Node{Kind: Index, Flags: jsChaining(t), X: jsExpression(t.get("object")), Y: jsExpression(t.get("index"))}
	case "call_expression":
		return jsCall(t)
	case "bundled_library":
		return &Node{Kind: Import, Text: "<bundled>"}
	case "new_expression":
		return &Node{Kind: New, X: jsExpression(t.get("constructor")), List: lowerAll(t.get("arguments").named(), jsExpression)}
	case "parenthesized_expression", "await_expression", "as_expression", "satisfies_expression", "non_null_expression", "instantiation_expression", "type_assertion":
		return jsExpression(t.first())
	}
	return unknown()
}

func jsChaining(t *tree) Flags {
	if t.find("optional_chain") != nil || t.find("?.") != nil {
		return Optional
	}
	return 0
}

func jsCall(t *tree) *Node {
	callee, arguments := jsExpression(t.get("function")), t.get("arguments")
	// Compilers write (0, a.b)(c) to drop the receiver.
	if callee.Is(Sequence) && len(callee.List) == 2 && callee.List[0].Is(Number) {
		callee = callee.List[1]
	}
	if arguments.is("template_string") { // a tag mostly tidies its text
		return call(&Node{Kind: Tagged}, jsTemplate(arguments), text(callee.LastName()))
	}
	if callee.LastName() == "exit" && callee.X.LastName() == "process" {
		return &Node{Kind: Throw}
	}
	return call(callee, lowerAll(arguments.named(), jsExpression)...)
}

func jsString(t *tree) string {
	if s := t.source(); len(s) >= 2 {
		return unescape(s[1:len(s)-1], JavaScript)
	}
	return ""
}

func jsTemplate(t *tree) *Node {
	template := &Node{Kind: Template}
	var raw strings.Builder
	for _, part := range t.named() {
		if !part.is("template_substitution") {
			raw.WriteString(part.text)
			continue
		}
		template.List = append(template.List, text(unescape(raw.String(), JavaScript)), jsExpression(part.first()))
		raw.Reset()
	}
	template.List = append(template.List, text(unescape(raw.String(), JavaScript)))
	return template
}

// jsArrayPattern keeps the holes of [, b].
func jsArrayPattern(t *tree) *Node {
	pattern := &Node{Kind: Array, List: []*Node{nil}}
	for _, child := range t.children {
		if child.isNamed {
			pattern.List[len(pattern.List)-1] = jsExpression(child)
		} else {
			pattern.List = append(pattern.List, nil)
		}
	}
	return pattern
}

func jsProperty(t *tree) *Node {
	switch t.kind {
	case "pair", "pair_pattern":
		return &Node{Kind: Pair, X: jsKey(t.get("key")), Y: jsExpression(t.get("value"))}
	case "shorthand_property_identifier", "shorthand_property_identifier_pattern":
		return &Node{Kind: Pair, X: text(t.text), Y: name(t.text)}
	case "object_assignment_pattern":
		left := t.get("left").source()
		return &Node{Kind: Pair, X: text(left), Y: &Node{Kind: Default, X: name(left), Y: jsExpression(t.get("right"))}}
	case "method_definition":
		if t.find("set") == nil {
			return &Node{Kind: Pair, X: jsKey(t.get("name")), Y: jsFunction(t)}
		}
	case "spread_element", "rest_pattern":
		return jsExpression(t)
	}
	return nil
}

func jsKey(t *tree) *Node {
	switch {
	case t.is("computed_property_name"):
		return jsExpression(t.first())
	case t.is("string"):
		return text(jsString(t))
	}
	return text(t.source())
}

func jsFunction(t *tree) *Node {
	f := &Function{
		Name:      t.get("name").source(),
		Arrow:     t.is("arrow_function"),
		Getter:    t.find("get") != nil,
		Generator: t.find("*") != nil,
	}
	if single := t.get("parameter"); single != nil {
		f.Params = []Param{{Target: jsExpression(single)}}
	}
	for _, p := range t.get("parameters").named() {
		if p.get("pattern").source() != "this" {
			f.Params = append(f.Params, jsParam(p))
		}
	}
	if body := t.get("body"); body.is("statement_block") {
		f.Body = sequence(jsStatements(body.named())...)
	} else {
		f.Body = &Node{Kind: Return, X: jsExpression(body)}
	}
	return at(t, &Node{Kind: Func, Func: f})
}

func jsParam(t *tree) Param {
	var p Param
	if t.is("required_parameter") || t.is("optional_parameter") {
		p = Param{Target: jsExpression(t.get("pattern")), Default: jsExpression(t.get("value"))}
	} else {
		p.Target = jsExpression(t)
	}
	switch {
	case p.Target.Is(Default):
		p.Target, p.Default = p.Target.X, p.Target.Y
	case p.Target.Is(Spread):
		p.Target, p.Rest = p.Target.X, true
	}
	return p
}

func jsClass(t *tree) *Node {
	class := &Node{Kind: Class, Text: t.get("name").source(), X: &Node{Kind: Array}}
	base := t.find("class_heritage").first()
	if base.is("extends_clause") {
		base = base.first()
	}
	if base != nil && !base.is("implements_clause") {
		class.X.List = []*Node{jsExpression(base)}
	}
	var decorators []*tree
	for _, m := range t.get("body").named() {
		if m.is("decorator") {
			decorators = append(decorators, m)
			continue
		}
		if field := jsClassMember(m, len(class.X.List) > 0); field != nil {
			if field.Flags&IsMethod != 0 {
				field.Y = jsDecorate(field.Y, append(decorators, m.children...))
			}
			class.List = append(class.List, field)
		}
		decorators = nil
	}
	return at(t, class)
}

func jsDecorate(n *Node, candidates []*tree) *Node {
	for _, t := range candidates[:min(len(candidates), maxDepth)] {
		if t.is("decorator") {
			n = at(t, &Node{Kind: Decorate, X: jsExpression(t.first()), Y: n})
		}
	}
	return n
}

func jsClassMember(t *tree, derived bool) *Node {
	field := &Node{Kind: Field, X: jsKey(t.get("name"))}
	if t.find("static") != nil {
		field.Flags = Static
	}
	switch {
	case t.is("method_definition") && t.find("set") == nil:
		field.Flags |= IsMethod
		field.Y = jsFunction(t)
		if field.Y.Func.Name == "constructor" {
			jsConstructor(t, field.Y.Func, derived)
		}
	case t.is("class_static_block"):
		field.Flags, field.Y = Static, jsStatement(t.get("body"))
	case t.get("value") != nil:
		if key := t.get("property"); key != nil {
			field.X = jsKey(key)
		}
		field.Y = jsExpression(t.get("value"))
	default:
		return nil
	}
	return field
}

// jsConstructor spells out TypeScript's parameter properties, and the setting up of fields.
func jsConstructor(t *tree, f *Function, derived bool) {
	var prologue []*Node
	for _, p := range t.get("parameters").named() {
		if p.find("accessibility_modifier") != nil || p.find("readonly") != nil {
			property := p.get("pattern").source()
			prologue = append(prologue, assign(member(name("this"), property), name(property)))
		}
	}
	if !derived { // otherwise super() does it
		prologue = append(prologue, &Node{Kind: InitFields})
	}
	f.Body = sequence(append(prologue, f.Body)...)
}
