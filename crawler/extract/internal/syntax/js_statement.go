package syntax

import (
	"cmp"
	"strconv"
)

// jsStatements lowers a block, with what JavaScript hoists at its start.
func jsStatements(trees []*tree) []*Node {
	var b jsBlock
	for _, t := range trees {
		b.add(t)
	}
	return append(append(b.hoisted, b.imports...), b.rest...)
}

type jsBlock struct{ hoisted, imports, rest []*Node }

func (b *jsBlock) add(t *tree) {
	switch t.kind {
	case "function_declaration", "generator_function_declaration":
		b.hoisted = append(b.hoisted, declare(name(t.get("name").source()), jsFunction(t)))
	case "import_statement":
		b.addImport(t)
	case "export_statement":
		b.addExport(t)
	case "ERROR": // whole statements often survive inside
		for _, child := range t.named() {
			b.add(child)
		}
	default:
		if n := jsStatement(t); n != nil {
			b.rest = append(b.rest, n)
		}
	}
}

// addImport binds names lazily, so that modules may import each other.
func (b *jsBlock) addImport(t *tree) {
	if t.find("type") != nil {
		return
	}
	bind := func(local *tree, value *Node) {
		b.hoisted = append(b.hoisted, declare(name(local.source()), lazy(value)))
	}
	module := &Node{Kind: Import, Text: jsString(t.get("source"))}
	if clause := t.find("import_require_clause"); clause != nil {
		module.Text = jsString(clause.get("source"))
		bind(clause.first(), module)
	}
	b.imports = append(b.imports, module)
	for _, clause := range t.find("import_clause").named() {
		switch clause.kind {
		case "identifier":
			bind(clause, member(module, "default"))
		case "namespace_import":
			bind(clause.first(), module)
		case "named_imports":
			for _, specifier := range clause.named() {
				bind(aliasOf(specifier), member(module, specifier.get("name").source()))
			}
		}
	}
}

func aliasOf(specifier *tree) *tree { return cmp.Or(specifier.get("alias"), specifier.get("name")) }

func (b *jsBlock) export(as string, value *Node) {
	b.hoisted = append(b.hoisted, &Node{Kind: Export, Text: as, X: lazy(value)})
}

func (b *jsBlock) addExport(t *tree) {
	switch {
	case t.find("type") != nil:
	case t.get("source") != nil:
		b.addReexport(t)
	case t.get("declaration") != nil:
		declaration := t.get("declaration")
		b.add(declaration)
		for _, declared := range jsDeclaredNames(declaration) {
			if t.find("default") != nil {
				b.export("default", name(declared))
			} else {
				b.export(declared, name(declared))
			}
		}
	case t.get("value") != nil:
		b.rest = append(b.rest, &Node{Kind: Export, Text: "default", X: jsExpression(t.get("value"))})
	case t.find("=") != nil:
		b.rest = append(b.rest, assign(member(name("module"), "exports"), jsExpression(t.first())))
	default:
		for _, specifier := range t.find("export_clause").named() {
			b.export(aliasOf(specifier).source(), name(specifier.get("name").source()))
		}
	}
}

func (b *jsBlock) addReexport(t *tree) {
	module := &Node{Kind: Import, Text: jsString(t.get("source"))}
	if t.find("*") != nil {
		b.imports = append(b.imports, &Node{Kind: Export, X: module})
		return
	}
	b.imports = append(b.imports, module)
	if namespace := t.find("namespace_export"); namespace != nil {
		b.export(namespace.first().source(), module)
	}
	for _, specifier := range t.find("export_clause").named() {
		b.export(aliasOf(specifier).source(), member(module, specifier.get("name").source()))
	}
}

func jsDeclaredNames(t *tree) (names []string) {
	switch {
	case t.is("identifier"), t.is("type_identifier"), t.is("shorthand_property_identifier_pattern"):
		return []string{t.text}
	case t.is("interface_declaration"), t.is("type_alias_declaration"):
	case t.get("name") != nil:
		return jsDeclaredNames(t.get("name"))
	case t.is("lexical_declaration"), t.is("variable_declaration"), t.is("object_pattern"), t.is("array_pattern"), t.is("pair_pattern"):
		for _, child := range t.named() {
			names = append(names, jsDeclaredNames(child)...)
		}
	}
	return names
}

func jsStatement(t *tree) *Node {
	if t == nil {
		return nil
	}
	switch t.kind {
	case "expression_statement", "else_clause", "finally_clause":
		return jsStatement(t.first())
	case "lexical_declaration", "variable_declaration":
		return jsDeclaration(t)
	case "class_declaration", "abstract_class_declaration":
		return declare(name(t.get("name").source()), jsClass(t))
	case "enum_declaration":
		return jsEnum(t)
	case "internal_module":
		return jsNamespace(t)
	case "statement_block":
		return block(jsStatements(t.named())...)
	case "labeled_statement":
		return jsStatement(t.get("body"))
	case "return_statement":
		return &Node{Kind: Return, X: jsExpression(t.first())}
	case "throw_statement":
		return &Node{Kind: Throw}
	case "break_statement":
		return &Node{Kind: Break}
	case "continue_statement":
		return &Node{Kind: Continue}
	case "interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature", "empty_statement", "hash_bang_line":
		return nil
	}
	return at(t, jsControl(t))
}

func jsControl(t *tree) *Node {
	switch t.kind {
	case "if_statement":
		return &Node{Kind: If, X: jsExpression(t.get("condition")), Y: jsStatement(t.get("consequence")), Z: jsStatement(t.get("alternative"))}
	case "for_in_statement":
		loop := &Node{Kind: Each, Text: "in", X: jsExpression(t.get("left")), Y: jsExpression(t.get("right")), Z: jsStatement(t.get("body"))}
		if t.find("of") != nil {
			loop.Text = "of"
		}
		return loop
	case "for_statement":
		return block(jsStatement(t.get("initializer")),
			&Node{Kind: While, X: jsStatement(t.get("condition")), Y: jsStatement(t.get("body")), Z: jsExpression(t.get("increment"))})
	case "while_statement":
		return &Node{Kind: While, X: jsExpression(t.get("condition")), Y: jsStatement(t.get("body"))}
	case "do_statement":
		return &Node{Kind: While, Y: sequence(jsStatement(t.get("body")), &Node{Kind: If, X: not(jsExpression(t.get("condition"))), Y: &Node{Kind: Break}})}
	case "try_statement":
		return &Node{Kind: Try, X: jsStatement(t.get("body")), Y: jsStatement(t.get("handler").get("body")), Z: jsStatement(t.get("finalizer"))}
	case "switch_statement":
		return jsSwitch(t)
	}
	return jsExpression(t)
}

func jsDeclaration(t *tree) *Node {
	all := sequence()
	for _, declarator := range t.named() {
		d := declare(jsExpression(declarator.get("name")), jsExpression(declarator.get("value")))
		if t.is("variable_declaration") {
			d.Flags = Hoisted
		}
		if d.X.Is(Name) && d.Y.Is(Func) && d.Y.Func.Name == "" {
			d.Y.Func.Name = d.X.Text
		} else if d.X.Is(Name) && d.Y.Is(Class) && d.Y.Text == "" {
			d.Y.Text = d.X.Text
		}
		all.List = append(all.List, d)
	}
	return all
}

func jsEnum(t *tree) *Node {
	members := &Node{Kind: Object}
	for i, m := range t.get("body").named() {
		pair := &Node{Kind: Pair, X: jsKey(m), Y: &Node{Kind: Number, Text: strconv.Itoa(i)}}
		if m.is("enum_assignment") {
			pair.X, pair.Y = jsKey(m.first()), jsExpression(m.get("value"))
		}
		members.List = append(members.List, pair)
	}
	return declare(name(t.get("name").source()), members)
}

// jsNamespace makes an object of what a TypeScript namespace exports.
func jsNamespace(t *tree) *Node {
	self := name(t.get("name").source())
	body := append([]*Node{declare(name("exports"), self)}, jsStatements(t.get("body").named())...)
	return sequence(declare(self, &Node{Kind: Object}), block(body...))
}

// jsSwitch follows a fall from one case into the next only where the first is empty.
func jsSwitch(t *tree) *Node {
	var arms []arm
	var test *Node
	isDefault := false
	for _, c := range t.get("body").named() {
		body := c.named()
		if value := c.get("value"); value != nil {
			test, body = orEqual(test, jsExpression(value)), body[1:]
		} else {
			isDefault = true
		}
		if len(body) == 0 {
			continue
		}
		if isDefault {
			test = nil
		}
		arms = append(arms, arm{test, sequence(jsStatements(body)...)})
		test, isDefault = nil, false
	}
	return block(declare(name(subject), jsExpression(t.get("value"))), &Node{Kind: Breakable, X: chain(arms)})
}
