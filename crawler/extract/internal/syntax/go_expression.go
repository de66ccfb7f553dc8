package syntax

import (
	"cmp"
	"go/ast"
	"go/token"
	"strconv"
	"strings"
)

func (g *goFile) tuple(list []ast.Expr) *Node {
	switch len(list) {
	case 0:
		return nil
	case 1:
		return g.expression(list[0])
	}
	return &Node{Kind: Tuple, List: lowerAll(list, g.expression)}
}

// expression lowers an expression or a type. A pointer is the same as what it points to.
func (g *goFile) expression(e ast.Expr) *Node {
	if e == nil {
		return nil
	}
	if !g.descend() {
		return unknown()
	}
	defer g.ascend()
	switch e := e.(type) {
	case *ast.Ident:
		return goIdentifier(e.Name)
	case *ast.BasicLit:
		return goLiteral(e)
	case *ast.CompositeLit:
		return g.composite(e, nil)
	case *ast.FuncLit:
		return g.function(e.Type, e.Body)
	case *ast.ParenExpr:
		return g.expression(e.X)
	case *ast.TypeAssertExpr:
		return g.expression(e.X)
	case *ast.IndexListExpr:
		return g.expression(e.X)
	case *ast.SelectorExpr:
		return member(g.expression(e.X), e.Sel.Name)
	case *ast.IndexExpr:
		return &Node{Kind: Index, X: g.expression(e.X), Y: g.expression(e.Index)}
	case *ast.SliceExpr:
		return &Node{Kind: Slice, X: g.expression(e.X), Y: g.expression(e.Low), Z: g.expression(e.High)}
	case *ast.CallExpr:
		return g.call(e)
	case *ast.UnaryExpr:
		return &Node{Kind: Unary, Text: e.Op.String(), X: g.expression(e.X)}
	case *ast.BinaryExpr:
		n := binary(g.expression(e.X), e.Op.String(), g.expression(e.Y))
		if e.Op == token.NEQ && n.Y.Is(Null) && strings.HasSuffix(strings.ToLower(n.X.LastName()), "err") {
			return call(&Node{Kind: Failed}, n.X)
		}
		return n
	}
	return g.typeExpression(e)
}

func (g *goFile) typeExpression(e ast.Expr) *Node {
	switch e := e.(type) {
	case *ast.StarExpr:
		return &Node{Kind: TypeOf, Text: "*", X: g.expression(e.X)}
	case *ast.ArrayType:
		return &Node{Kind: TypeOf, Text: "[]", X: g.expression(e.Elt)}
	case *ast.Ellipsis:
		return &Node{Kind: TypeOf, Text: "[]", X: g.expression(e.Elt)}
	case *ast.MapType:
		return &Node{Kind: TypeOf, Text: "map", X: g.expression(e.Value)}
	case *ast.FuncType, *ast.InterfaceType:
		return name("any")
	case *ast.StructType:
		return g.structType(e)
	}
	return unknown()
}

func goIdentifier(identifier string) *Node {
	switch identifier {
	case "nil":
		return &Node{Kind: Null}
	case "true", "false":
		return &Node{Kind: Bool, Text: identifier}
	}
	return name(identifier)
}

func goLiteral(e *ast.BasicLit) *Node {
	if e.Kind != token.STRING && e.Kind != token.CHAR {
		return &Node{Kind: Number, Text: e.Value}
	}
	s, err := strconv.Unquote(e.Value)
	if err != nil {
		return unknown()
	}
	return text(s)
}

func (g *goFile) call(e *ast.CallExpr) *Node {
	n := call(g.expression(e.Fun), lowerAll(e.Args, g.expression)...)
	n.Line = g.line(e)
	if last := len(n.List) - 1; e.Ellipsis.IsValid() && last >= 0 {
		n.List[last] = &Node{Kind: Spread, X: n.List[last]}
	}
	switch callee := n.X.LastName(); {
	case callee == "panic", callee == "Exit", strings.HasPrefix(callee, "Fatal"):
		return &Node{Kind: Throw}
	case n.X.Is(TypeOf) && len(n.List) == 1: // a conversion
		return n.List[0]
	case !n.X.Is(Name) || len(n.List) == 0:
	case callee == "make" && n.List[0].Is(TypeOf) && n.List[0].Text == "[]":
		return &Node{Kind: Array}
	case callee == "make":
		return &Node{Kind: Composite, Z: n.List[0]}
	case callee == "new":
		return &Node{Kind: Zero, X: n.List[0]}
	}
	return n
}

// composite lowers T{...}, where T may be left to the enclosing literal.
func (g *goFile) composite(e *ast.CompositeLit, implied *Node) *Node {
	if !g.descend() {
		return unknown()
	}
	defer g.ascend()
	if implied.Is(TypeOf) && implied.Text == "*" {
		implied = implied.X
	}
	n := &Node{Kind: Composite, Line: g.line(e), Z: cmp.Or(g.expression(e.Type), implied)}
	element := func(e ast.Expr) *Node {
		if inner, ok := e.(*ast.CompositeLit); ok && n.Z.Is(TypeOf) {
			return g.composite(inner, n.Z.X)
		}
		return g.expression(e)
	}
	for _, item := range e.Elts {
		if pair, ok := item.(*ast.KeyValueExpr); ok {
			n.List = append(n.List, &Node{Kind: Pair, X: g.expression(pair.Key), Y: element(pair.Value)})
		} else {
			n.List = append(n.List, element(item))
		}
	}
	return n
}

func (g *goFile) structType(e *ast.StructType) *Node {
	class := &Node{Kind: Class}
	for _, f := range e.Fields.List {
		field := Node{Kind: Field, Z: g.expression(f.Type)}
		if f.Tag != nil {
			field.Text, _ = strconv.Unquote(f.Tag.Value)
		}
		for _, identifier := range f.Names {
			named := field
			named.X = text(identifier.Name)
			class.List = append(class.List, &named)
		}
		if len(f.Names) == 0 {
			field.X, field.Flags = text(typeName(field.Z)), Embedded
			class.List = append(class.List, &field)
		}
	}
	return class
}

func (g *goFile) function(signature *ast.FuncType, body *ast.BlockStmt) *Node {
	f := &Function{Params: g.params(signature.Params), Arrow: true, Body: sequence()}
	var results []*Node
	for _, result := range g.params(signature.Results) {
		if result.Target != nil {
			results = append(results, result.Target)
			f.Body.List = append(f.Body.List, declare(result.Target, &Node{Kind: Zero, X: result.Type}))
		}
	}
	if len(results) == 1 {
		f.Results = results[0]
	} else if len(results) > 1 {
		f.Results = &Node{Kind: Tuple, List: results}
	}
	if body != nil {
		f.Body.List = append(f.Body.List, lowerAll(body.List, g.statement)...)
	}
	return &Node{Kind: Func, Line: g.line(signature), Func: f}
}

func (g *goFile) params(fields *ast.FieldList) (params []Param) {
	if fields == nil {
		return nil
	}
	for _, f := range fields.List {
		_, rest := f.Type.(*ast.Ellipsis)
		p := Param{Type: g.expression(f.Type), Rest: rest}
		if len(f.Names) == 0 {
			params = append(params, p)
		}
		for _, identifier := range f.Names {
			p.Target = name(identifier.Name)
			params = append(params, p)
		}
	}
	return params
}
