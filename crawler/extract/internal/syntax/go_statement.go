package syntax

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// A goFile lowers one Go file.
type goFile struct {
	positions *token.FileSet
	file      *File
	depth     int
}

func parseGo(name, source string) (*File, error) {
	g := goFile{positions: token.NewFileSet(), file: &File{Path: name, Language: Go, Nodes: len(source) / 8}}
	parsed, err := parser.ParseFile(g.positions, name, source, parser.ParseComments|parser.SkipObjectResolution)
	if parsed == nil || parsed.Name == nil || parsed.Name.Name == "" {
		return nil, fmt.Errorf("parse: %w", err)
	}
	g.file.Package, g.file.Damaged = parsed.Name.Name, err != nil
	for _, d := range parsed.Decls {
		switch d := d.(type) {
		case *ast.FuncDecl:
			g.file.Body = append(g.file.Body, g.funcDecl(d))
		case *ast.GenDecl:
			g.file.Body = append(g.file.Body, g.genDecl(d, true)...)
		}
	}
	return g.file, nil
}

func (g *goFile) funcDecl(d *ast.FuncDecl) *Node {
	f := g.function(d.Type, d.Body)
	f.Func.Name = d.Name.Name
	if d.Recv == nil || len(d.Recv.List) != 1 {
		return declare(name(d.Name.Name), f)
	}
	f.Func.Params = append(g.params(d.Recv), f.Func.Params...)
	return &Node{Kind: Method, Text: typeName(f.Func.Params[0].Type), Func: f.Func}
}

// typeName returns T for *T and T[A].
func typeName(n *Node) string {
	for n.Is(TypeOf) || n.Is(Index) {
		n = n.X
	}
	return n.LastName()
}

// genDecl lowers imports, types, variables and constants. At the top of a file their order is free, so they are lazy.
func (g *goFile) genDecl(d *ast.GenDecl, top bool) (nodes []*Node) {
	for i, spec := range d.Specs {
		switch spec := spec.(type) {
		case *ast.ImportSpec:
			nodes = append(nodes, goImport(spec))
		case *ast.TypeSpec:
			nodes = append(nodes, declare(name(spec.Name.Name), lazy(g.typeSpec(spec))))
		case *ast.ValueSpec:
			for j, variable := range spec.Names {
				value := g.initialValue(d, spec, j)
				if d.Tok == token.CONST && (len(spec.Values) == 0 || value.Is(Name) && value.Text == "iota") {
					value = &Node{Kind: Number, Text: strconv.Itoa(i)}
				}
				if top {
					value = lazy(value)
				}
				nodes = append(nodes, declare(name(variable.Name), value))
			}
		}
	}
	return nodes
}

func (g *goFile) initialValue(d *ast.GenDecl, spec *ast.ValueSpec, i int) *Node {
	switch {
	case len(spec.Values) == len(spec.Names):
		return g.expression(spec.Values[i])
	case len(spec.Values) == 1 && i == 0:
		return &Node{Kind: Index, X: g.expression(spec.Values[0]), Y: &Node{Kind: Number, Text: "0"}}
	case len(spec.Values) > 0 || i > 100:
		return unknown()
	}
	for _, doc := range []*ast.CommentGroup{spec.Doc, d.Doc} {
		if doc != nil {
			if file, ok := strings.CutPrefix(doc.List[len(doc.List)-1].Text, "//go:embed "); ok {
				return &Node{Kind: Embed, Text: strings.TrimSpace(file)}
			}
		}
	}
	return &Node{Kind: Zero, X: g.expression(spec.Type)}
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// goImport gives the import's path in Text, and in X the name that it is likely to have.
func goImport(spec *ast.ImportSpec) *Node {
	imported, _ := strconv.Unquote(spec.Path.Value)
	local := path.Base(majorVersion.ReplaceAllString(imported, ""))
	local = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(local, "go-"), "-go"), "-", "_")
	if spec.Name != nil {
		return &Node{Kind: Import, Text: imported, X: name(spec.Name.Name)}
	}
	return &Node{Kind: Import, Flags: Optional, Text: imported, X: name(local)}
}

func (g *goFile) typeSpec(spec *ast.TypeSpec) *Node {
	underlying := g.expression(spec.Type)
	switch {
	case spec.Assign.IsValid():
		return underlying
	case underlying.Is(Class):
		underlying.Text = spec.Name.Name
		return underlying
	}
	return &Node{Kind: Class, Text: spec.Name.Name, Y: underlying}
}

func (g *goFile) statement(s ast.Stmt) *Node {
	if s == nil || !g.descend() {
		return nil
	}
	defer g.ascend()
	switch s := s.(type) {
	case *ast.ExprStmt:
		return g.expression(s.X)
	case *ast.GoStmt:
		return g.expression(s.Call)
	case *ast.DeferStmt:
		return &Node{Kind: Defer, X: g.expression(s.Call)}
	case *ast.LabeledStmt:
		return g.statement(s.Stmt)
	case *ast.BlockStmt:
		return block(lowerAll(s.List, g.statement)...)
	case *ast.DeclStmt:
		if d, ok := s.Decl.(*ast.GenDecl); ok {
			return sequence(g.genDecl(d, false)...)
		}
	case *ast.AssignStmt:
		return g.assignment(s)
	case *ast.IncDecStmt:
		return update(g.expression(s.X), s.Tok.String()[:1], one())
	case *ast.ReturnStmt:
		return &Node{Kind: Return, X: g.tuple(s.Results)}
	case *ast.BranchStmt:
		switch s.Tok {
		case token.CONTINUE:
			return &Node{Kind: Continue}
		case token.BREAK:
			return &Node{Kind: Break}
		}
	}
	return g.control(s)
}

func (g *goFile) control(s ast.Stmt) *Node {
	switch s := s.(type) {
	case *ast.IfStmt:
		return block(g.statement(s.Init), &Node{Kind: If, Line: g.line(s), X: g.expression(s.Cond), Y: g.statement(s.Body), Z: g.statement(s.Else)})
	case *ast.ForStmt:
		return block(g.statement(s.Init), &Node{Kind: While, X: g.expression(s.Cond), Y: g.statement(s.Body), Z: g.statement(s.Post)})
	case *ast.RangeStmt:
		target := &Node{Kind: Tuple, List: []*Node{g.expression(s.Key), g.expression(s.Value)}}
		return &Node{Kind: Each, Text: "range", X: target, Y: g.expression(s.X), Z: g.statement(s.Body)}
	case *ast.SwitchStmt:
		tag := cmp.Or(g.expression(s.Tag), &Node{Kind: Bool, Text: "true"})
		return block(g.statement(s.Init), declare(name(subject), tag), g.cases(s.Body, true))
	case *ast.TypeSwitchStmt:
		return block(g.statement(s.Init), g.statement(s.Assign), g.cases(s.Body, false))
	case *ast.SelectStmt:
		return g.cases(s.Body, false)
	}
	return nil
}

func (g *goFile) cases(body *ast.BlockStmt, compare bool) *Node {
	var arms []arm
	for _, c := range body.List {
		switch c := c.(type) {
		case *ast.CommClause:
			arms = append(arms, arm{unknown(), block(lowerAll(c.Body, g.statement)...)})
		case *ast.CaseClause:
			var test *Node
			for _, value := range c.List {
				test = orEqual(test, g.expression(value))
				if !compare {
					test = unknown()
				}
			}
			arms = append(arms, arm{test, block(lowerAll(c.Body, g.statement)...)})
		}
	}
	return &Node{Kind: Breakable, X: chain(arms)}
}

func (g *goFile) assignment(s *ast.AssignStmt) *Node {
	target, value := g.tuple(s.Lhs), g.tuple(s.Rhs)
	if len(s.Lhs) == 2 && len(s.Rhs) == 1 {
		if _, asserts := s.Rhs[0].(*ast.TypeAssertExpr); asserts {
			value = call(&Node{Kind: Assert}, value)
		} else if value.Is(Index) {
			value = call(&Node{Kind: Lookup}, value.X, value.Y)
		}
	}
	switch s.Tok {
	case token.DEFINE:
		return declare(target, value)
	case token.ASSIGN:
		return assign(target, value)
	}
	return update(target, strings.TrimSuffix(s.Tok.String(), "="), value)
}

// descend reports whether one more level of nesting is allowed; if so, ascend must follow.
func (g *goFile) descend() bool {
	if g.depth >= maxDepth {
		g.file.Damaged = true
		return false
	}
	g.depth++
	return true
}

func (g *goFile) ascend() { g.depth-- }

func (g *goFile) line(n ast.Node) int32 { return int32(g.positions.PositionFor(n.Pos(), false).Line) }
