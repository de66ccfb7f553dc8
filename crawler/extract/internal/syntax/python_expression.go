package syntax

import "strings"

// expression lowers an expression, a target or a type.
func (s *pyScope) expression(t *tree) *Node {
	if t == nil {
		return nil
	}
	return at(t, s.node(t))
}

func (s *pyScope) expressions(t *tree) []*Node { return lowerAll(t.named(), s.expression) }

func (s *pyScope) node(t *tree) *Node {
	switch t.kind {
	case "string":
		return s.stringLiteral(t)
	case "concatenated_string":
		return &Node{Kind: Template, List: s.expressions(t)}
	case "integer", "float":
		return &Node{Kind: Number, Text: t.text}
	case "true", "false":
		return &Node{Kind: Bool, Text: t.kind}
	case "none":
		return &Node{Kind: Null}
	case "ellipsis":
		return &Node{Kind: Undefined}
	case "list", "list_pattern":
		return &Node{Kind: Array, List: s.expressions(t)}
	case "set":
		return call(name("set"), &Node{Kind: Array, List: s.expressions(t)})
	case "tuple", "expression_list", "pattern_list", "tuple_pattern":
		return &Node{Kind: Tuple, List: s.expressions(t)}
	case "dictionary":
		return &Node{Kind: Object, List: s.expressions(t)}
	case "pair":
		return &Node{Kind: Pair, X: s.expression(t.get("key")), Y: s.expression(t.get("value"))}
	case "lambda":
		return s.function(t)
	case "list_comprehension", "generator_expression":
		return s.comprehension(t, s.expression(t.get("body")))
	case "set_comprehension":
		return call(name("set"), s.comprehension(t, s.expression(t.get("body"))))
	case "dictionary_comprehension":
		pair := t.get("body")
		return call(name("dict"), s.comprehension(t, &Node{Kind: Tuple, List: s.expressions(pair)}))
	case "binary_operator":
		return binary(s.expression(t.get("left")), t.operator(), s.expression(t.get("right")))
	case "boolean_operator":
		if t.operator() == "and" {
			return binary(s.expression(t.get("left")), "&&", s.expression(t.get("right")))
		}
		return binary(s.expression(t.get("left")), "||", s.expression(t.get("right")))
	case "comparison_operator":
		return s.comparison(t)
	case "not_operator":
		return not(s.expression(t.first()))
	case "unary_operator":
		return &Node{Kind: Unary, Text: t.operator(), X: s.expression(t.first())}
	case "conditional_expression":
		if parts := s.expressions(t); len(parts) == 3 {
			return &Node{Kind: Ternary, X: parts[1], Y: parts[0], Z: parts[2]}
		}
	case "assignment":
		if t.get("right") != nil {
			return s.bind(s.expression(t.get("left")), s.expression(t.get("right")))
		}
	case "augmented_assignment":
		return update(s.expression(t.get("left")), strings.TrimSuffix(t.operator(), "="), s.expression(t.get("right")))
	case "named_expression":
		return s.bind(s.expression(t.get("name")), s.expression(t.get("value")))
	case "list_splat", "list_splat_pattern", "dictionary_splat":
		return &Node{Kind: Spread, X: s.expression(t.first())}
	case "yield":
		s.generator = true
		if t.find("from") != nil {
			return &Node{Kind: Yield, X: &Node{Kind: Spread, X: s.expression(t.first())}}
		}
		return &Node{Kind: Yield, X: s.expression(t.first())}
	case "identifier":
		return name(t.text)
	case "attribute":
		return member(s.expression(t.get("object")), t.get("attribute").source())
	case "call":
		return s.call(t)
	case "parenthesized_expression", "await", "type":
		return s.expression(t.first())
	case "subscript":
		if parts := t.named(); len(parts) > 1 {
			return s.subscript(parts[0], parts[1:])
		}
	case "generic_type":
		return s.subscript(t.first(), t.find("type_parameter").named())
	case "union_type":
		if parts := s.expressions(t); len(parts) == 2 {
			return binary(parts[0], "|", parts[1])
		}
	case "member_type":
		if parts := t.named(); len(parts) == 2 {
			return member(s.expression(parts[0]), parts[1].text)
		}
	}
	return unknown()
}

func (s *pyScope) comparison(t *tree) *Node {
	parts := s.expressions(t)
	if len(parts) != 2 {
		return unknown(parts...)
	}
	switch op := t.operator(); {
	case op == "not in" || op == "not":
		return not(binary(parts[0], "in", parts[1]))
	case op == "is not" || op == "is" && t.find("not") != nil:
		return binary(parts[0], "!=", parts[1])
	case op == "is":
		return binary(parts[0], "==", parts[1])
	default:
		return binary(parts[0], op, parts[1])
	}
}

func (s *pyScope) subscript(value *tree, keys []*tree) *Node {
	if len(keys) != 1 {
		return &Node{Kind: Index, X: s.expression(value), Y: &Node{Kind: Tuple, List: lowerAll(keys, s.expression)}}
	}
	if !keys[0].is("slice") {
		return &Node{Kind: Index, X: s.expression(value), Y: s.expression(keys[0])}
	}
	var bounds [3]*Node
	colons := 0
	for _, part := range keys[0].children {
		if part.isNamed {
			bounds[min(colons, 2)] = s.expression(part)
		} else {
			colons++
		}
	}
	if bounds[2] != nil {
		return unknown()
	}
	return &Node{Kind: Slice, X: s.expression(value), Y: bounds[0], Z: bounds[1]}
}

func (s *pyScope) call(t *tree) *Node {
	n, arguments := call(s.expression(t.get("function"))), t.get("arguments")
	if t.get("function").source() == "sys.exit" {
		return &Node{Kind: Throw}
	}
	if arguments.is("generator_expression") {
		n.List = []*Node{s.expression(arguments)}
		return n
	}
	for _, a := range arguments.named() {
		switch a.kind {
		case "keyword_argument":
			n.List = append(n.List, &Node{Kind: Keyword, Text: a.get("name").source(), X: s.expression(a.get("value"))})
		case "dictionary_splat":
			n.List = append(n.List, &Node{Kind: Keyword, X: s.expression(a.first())})
		default:
			n.List = append(n.List, s.expression(a))
		}
	}
	return n
}

// comprehension is a generator function, called on the spot.
func (s *pyScope) comprehension(t *tree, element *Node) *Node {
	body := &Node{Kind: Yield, X: element}
	clauses := t.named()
	for i := min(len(clauses), maxDepth) - 1; i > 0; i-- {
		if c := clauses[i]; c.is("for_in_clause") {
			body = &Node{Kind: Each, Text: "of", X: s.expression(c.get("left")), Y: s.expression(c.get("right")), Z: body}
		} else {
			body = &Node{Kind: If, X: s.expression(c.first()), Y: body}
		}
	}
	return call(&Node{Kind: Func, Func: &Function{Body: body, Arrow: true, Generator: true}})
}

var doubledBraces = strings.NewReplacer("{{", "{", "}}", "}")

func (s *pyScope) stringLiteral(t *tree) *Node {
	prefix := strings.ToLower(t.find("string_start").source())
	template, isPlain := &Node{Kind: Template}, true
	var whole strings.Builder
	for _, part := range t.named() {
		switch part.kind {
		case "interpolation":
			template.List, isPlain = append(template.List, s.expression(part.first())), false
		case "string_content":
			content := part.text
			if !strings.Contains(prefix, "r") {
				content = unescape(content, Python)
			}
			if strings.Contains(prefix, "f") {
				content = doubledBraces.Replace(content)
			}
			template.List = append(template.List, text(content))
			whole.WriteString(content)
		}
	}
	if isPlain {
		return text(whole.String())
	}
	return template
}
