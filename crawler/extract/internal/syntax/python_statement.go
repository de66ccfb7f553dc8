package syntax

import "strings"

// A pyScope lowers the code of one Python function or module.
type pyScope struct {
	outer     map[string]bool // names declared global or nonlocal
	generator bool
}

func (s *pyScope) statements(t *tree) *Node { return sequence(lowerAll(t.named(), s.statement)...) }

// bind is Python's assignment, which makes a local variable unless told otherwise.
func (s *pyScope) bind(target, value *Node) *Node {
	if target.Is(Name) && s.outer[target.Text] {
		return assign(target, value)
	}
	return &Node{Kind: Declare, Flags: Hoisted, X: target, Y: value}
}

func (s *pyScope) statement(t *tree) *Node {
	if t == nil {
		return nil
	}
	switch t.kind {
	case "expression_statement":
		return s.expression(t.first())
	case "block", "ERROR":
		return s.statements(t)
	case "function_definition", "class_definition", "decorated_definition":
		defined, value := s.definition(t)
		return s.bind(name(defined), value)
	case "import_statement":
		return sequence(lowerAll(t.named(), s.importModule)...)
	case "import_from_statement":
		return s.importFrom(t)
	case "return_statement":
		return &Node{Kind: Return, X: s.expression(t.first())}
	case "raise_statement":
		return &Node{Kind: Throw}
	case "break_statement":
		return &Node{Kind: Break}
	case "continue_statement":
		return &Node{Kind: Continue}
	case "global_statement", "nonlocal_statement":
		if s.outer == nil {
			s.outer = map[string]bool{}
		}
		for _, variable := range t.named() {
			s.outer[variable.text] = true
		}
		return nil
	}
	return at(t, s.control(t))
}

func (s *pyScope) control(t *tree) *Node {
	switch t.kind {
	case "if_statement":
		arms := []arm{{s.expression(t.get("condition")), s.statement(t.get("consequence"))}}
		for _, clause := range t.named() {
			if clause.is("elif_clause") || clause.is("else_clause") {
				arms = append(arms, arm{s.expression(clause.get("condition")), s.statement(clause.find("block"))})
			}
		}
		return chain(arms)
	case "for_statement":
		return &Node{Kind: Each, Text: "of", X: s.expression(t.get("left")), Y: s.expression(t.get("right")), Z: s.statement(t.get("body"))}
	case "while_statement":
		return &Node{Kind: While, X: s.expression(t.get("condition")), Y: s.statement(t.get("body"))}
	case "try_statement":
		return s.try(t)
	case "with_statement":
		return sequence(append(lowerAll(t.find("with_clause").named(), s.withItem), s.statement(t.get("body")))...)
	case "match_statement":
		return s.match(t)
	case "call", "assignment": // inside a stretch that did not parse
		return s.expression(t)
	}
	return nil
}

func (s *pyScope) try(t *tree) *Node {
	n := &Node{
		Kind: Try,
		X:    sequence(s.statement(t.get("body")), s.statement(t.find("else_clause").find("block"))),
		Z:    s.statement(t.find("finally_clause").find("block")),
	}
	for _, clause := range t.named() {
		if clause.is("except_clause") {
			n.List = append(n.List, s.statement(clause.find("block")))
		}
	}
	if len(n.List) > 0 {
		n.Y, n.List = n.List[0], n.List[1:]
	}
	return n
}

func (s *pyScope) withItem(t *tree) *Node {
	if value := t.first(); value.is("as_pattern") {
		target, manager := s.expression(value.get("alias").first()), s.expression(value.first())
		if manager != nil {
			manager.Flags |= Entered
		}
		return s.bind(target, manager)
	}
	return s.expression(t.first())
}

// match compares with patterns that are strings or constants; any other may or may not fit.
func (s *pyScope) match(t *tree) *Node {
	var arms []arm
	for _, c := range t.get("body").named() {
		test := unknown()
		if pattern := c.find("case_pattern"); pattern.source() == "_" {
			test = nil
		} else if compared := s.matchValues(nil, pattern.first()); compared != nil {
			test = compared
		}
		arms = append(arms, arm{test, s.statement(c.find("block"))})
	}
	return block(declare(name(subject), s.expression(t.get("subject"))), chain(arms))
}

// matchValues extends a case's test with a pattern of strings and dotted names, or returns nil for any other pattern.
func (s *pyScope) matchValues(test *Node, pattern *tree) *Node {
	switch parts := pattern.named(); {
	case pattern.is("string"):
		return orEqual(test, s.expression(pattern))
	case pattern.is("dotted_name") && len(parts) > 1 && len(parts) < maxDepth:
		constant := name(parts[0].text)
		for _, part := range parts[1:] {
			constant = member(constant, part.text)
		}
		return orEqual(test, constant)
	case pattern.is("union_pattern") && len(parts) < maxDepth:
		for _, part := range parts {
			if test = s.matchValues(test, part); test == nil {
				break
			}
		}
		return test
	}
	return nil
}

func (s *pyScope) importModule(t *tree) *Node {
	if t.is("aliased_import") {
		return s.bind(name(t.get("alias").source()), &Node{Kind: Import, Text: t.get("name").source()})
	}
	top, _, _ := strings.Cut(t.text, ".")
	return sequence(&Node{Kind: Import, Text: t.text}, s.bind(name(top), &Node{Kind: Import, Text: top}))
}

func (s *pyScope) importFrom(t *tree) *Node {
	module := &Node{Kind: Import, Text: t.get("module_name").source()}
	all := sequence()
	for _, child := range t.named() {
		switch {
		case child.is("wildcard_import"):
			return &Node{Kind: Export, X: module}
		case child.is("aliased_import"):
			all.List = append(all.List, s.bind(name(child.get("alias").source()), member(module, child.get("name").source())))
		case child.field == "name":
			all.List = append(all.List, s.bind(name(child.text), member(module, child.text)))
		}
	}
	return all
}

// definition lowers a def or a class, with its decorators.
func (s *pyScope) definition(t *tree) (defined string, value *Node) {
	switch {
	case t == nil:
		return "", unknown()
	case t.is("function_definition"):
		return t.get("name").source(), at(t, s.function(t))
	case t.is("class_definition"):
		return t.get("name").source(), at(t, s.class(t))
	}
	defined, value = s.definition(t.get("definition"))
	parts := t.named()
	for i := min(len(parts), maxDepth) - 1; i >= 0; i-- {
		if parts[i].is("decorator") {
			value = at(parts[i], &Node{Kind: Decorate, X: s.expression(parts[i].first()), Y: value})
		}
	}
	return defined, value
}

func (s *pyScope) function(t *tree) *Node {
	inner := &pyScope{}
	f := &Function{Name: t.get("name").source(), Arrow: true}
	for _, p := range t.get("parameters").named() {
		if !p.is("keyword_separator") && !p.is("positional_separator") {
			f.Params = append(f.Params, s.param(p))
		}
	}
	if t.is("lambda") {
		f.Body = &Node{Kind: Return, X: inner.expression(t.get("body"))}
	} else {
		f.Body = inner.statements(t.get("body"))
		f.Doc = s.docstring(t.get("body"))
	}
	f.Generator = inner.generator
	return &Node{Kind: Func, Func: f}
}

func (s *pyScope) docstring(body *tree) string {
	if first := body.first(); first.is("expression_statement") && first.first().is("string") && strings.IndexAny(first.text, "fF") != 0 {
		return Dedent(s.stringLiteral(first.first()).Text)
	}
	return ""
}

func (s *pyScope) param(t *tree) Param {
	p := Param{Default: s.expression(t.get("value")), Type: s.expression(t.get("type"))}
	if t.is("typed_parameter") || t.get("name") != nil {
		t = t.first()
	}
	p.Rest, p.KeywordRest = t.is("list_splat_pattern"), t.is("dictionary_splat_pattern")
	if p.Rest || p.KeywordRest {
		t = t.first()
	}
	p.Target = name(t.source())
	return p
}

func (s *pyScope) class(t *tree) *Node {
	class := &Node{Kind: Class, Text: t.get("name").source(), X: &Node{Kind: Array}, Z: text(s.docstring(t.get("body")))}
	for _, base := range t.get("superclasses").named() {
		if !base.is("keyword_argument") {
			class.X.List = append(class.X.List, s.expression(base))
		}
	}
	for _, m := range t.get("body").named() {
		if strings.HasSuffix(m.kind, "_definition") {
			defined, value := s.definition(m)
			class.List = append(class.List, &Node{Kind: Field, Flags: Static | IsMethod, X: text(defined), Y: value})
		} else if a := m.first(); m.is("expression_statement") && a.is("assignment") {
			class.List = append(class.List, &Node{
				Kind: Field, Flags: Static, X: text(a.get("left").source()), Y: s.expression(a.get("right")), Z: s.expression(a.get("type")),
			})
		}
	}
	return class
}
