// Package syntax parses JavaScript, TypeScript, Python and Go into one small tree,
// so that a single evaluator serves them all. What it does not know becomes [Unknown]. It is not API.
package syntax

import "iter"

// A Kind says what a [Node] is, and so which of its fields are used.
type Kind uint8

// Expressions.
const (
	Unknown   Kind = iota // a value that cannot be known; List is evaluated for its effects
	String                // Text
	Number                // Text
	Bool                  // Text is "true" or "false"
	Null                  // null, None, nil
	Undefined             //
	Regexp                // Text is the pattern, X the flags
	Template              // List, joined as text
	Name                  // Text
	Member                // X.Text
	Index                 // X[Y]
	Slice                 // X[Y:Z]
	Call                  // X(List)
	New                   // new X(List)
	Keyword               // Text=X among arguments; without Text, **X
	Spread                // ...X
	Array                 // List
	Tuple                 // List
	Object                // List of Pair and Spread
	Pair                  // X: Y
	Composite             // Go's Z{List}
	Zero                  // the zero value of Go's type X
	Unary                 // Text X
	Binary                // X Text Y
	Logical               // X Text Y, where Text is &&, || or ??
	Ternary               // X ? Y : Z
	Func                  // Func
	Class                 // class Text, with the bases X.List, the Field nodes in List and the description Z; Go's type Text Y
	Field                 // X: Z = Y in a class; Text is Go's tag
	Decorate              // Y, decorated by X
	Import                // the module named Text
	Lazy                  // X, evaluated when it is first read
	Yield                 // X
	Embed                 // the content of the file Text
	Default               // in a pattern: X, or Y if the value is missing
	Lookup                // as a callee: Go's v, ok := m[key]
	Assert                // as a callee: Go's v, ok := x.(T)
	Failed                // as a callee: Go's err != nil
	Tagged                // as a callee: JavaScript's tag`text`
	TypeOf                // Go's slice of X (Text "[]"), map to X ("map") or pointer to X ("*")
)

// Statements.
const (
	Block      Kind = iota + TypeOf + 1 // List in a scope of its own
	Sequence                            // List; as an expression, the value of the last
	Declare                             // the pattern X = Y
	Assign                              // the pattern X = Y
	If                                  // if X then Y else Z
	Each                                // for the pattern X in Y do Z; Text is "of", "in" or "range"
	While                               // while X do Y, then Z
	Breakable                           // X, which a Break leaves
	Return                              // X
	Throw                               // also an exit from the program
	Break                               //
	Continue                            //
	Try                                 // X, on failure Y or one of List, finally Z
	Export                              // X under the name Text; without Text, all that the module X has
	Method                              // Go's method Func of the type Text
	InitFields                          // where a constructor sets up its class's fields
	Defer                               // Go's call X, which is made at the end of the function
)

// Flags qualify a node.
type Flags uint8

// The flags, and the kinds that they apply to.
const (
	Optional Flags = 1 << iota // Member, Index: a?.b
	Static                     // Field
	IsMethod                   // Field
	Embedded                   // Field
	Hoisted                    // Declare: in the function's scope rather than the block's
	Entered                    // any expression: Python's with X as name
)

// A Node is an expression, pattern or statement. Any of its children may be nil.
type Node struct {
	Kind    Kind
	Flags   Flags
	Line    int32
	Text    string
	X, Y, Z *Node
	List    []*Node
	Func    *Function
}

// A Function is the code of a function, method or lambda.
type Function struct {
	Name, Doc string
	Params    []Param
	Body      *Node
	Results   *Node // what a bare return gives in Go
	Arrow     bool  // takes "this" from its surroundings
	Getter    bool
	Generator bool
}

// A Param is one parameter of a function.
type Param struct {
	Target, Default, Type *Node
	Rest, KeywordRest     bool
}

// Name returns the parameter's name, or "" if it is a pattern.
func (p Param) Name() string {
	if p.Target.Is(Name) {
		return p.Target.Text
	}
	return ""
}

// A Language is a family of source files.
type Language uint8

// The languages that can be parsed. JavaScript includes TypeScript.
const (
	JavaScript Language = iota + 1
	Python
	Go
)

// A File is one parsed source file.
type File struct {
	Path     string
	Language Language
	Package  string // in Go
	Body     []*Node
	Nodes    int  // a measure of the memory that it took
	Damaged  bool // some of it could not be parsed
}

// Is reports whether n is a node of the given kind. n may be nil.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// LastName returns b for a.b and for b, and otherwise "".
func (n *Node) LastName() string {
	if n.Is(Name) || n.Is(Member) {
		return n.Text
	}
	return ""
}

// Children yields the nodes directly below n, a function's body among them.
func (n *Node) Children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, child := range [...]*Node{n.X, n.Y, n.Z} {
			if child != nil && !yield(child) {
				return
			}
		}
		for _, child := range n.List {
			if child != nil && !yield(child) {
				return
			}
		}
		if n.Func != nil && n.Func.Body != nil {
			yield(n.Func.Body)
		}
	}
}

func name(text string) *Node            { return &Node{Kind: Name, Text: text} }
func text(s string) *Node               { return &Node{Kind: String, Text: s} }
func member(x *Node, name string) *Node { return &Node{Kind: Member, X: x, Text: name} }
func call(f *Node, args ...*Node) *Node { return &Node{Kind: Call, X: f, List: args} }
func sequence(list ...*Node) *Node      { return &Node{Kind: Sequence, List: list} }
func block(list ...*Node) *Node         { return &Node{Kind: Block, List: list} }
func declare(x, y *Node) *Node          { return &Node{Kind: Declare, X: x, Y: y} }
func assign(x, y *Node) *Node           { return &Node{Kind: Assign, X: x, Y: y} }
func lazy(x *Node) *Node                { return &Node{Kind: Lazy, X: x} }
func not(x *Node) *Node                 { return &Node{Kind: Unary, Text: "!", X: x} }
func unknown(effects ...*Node) *Node    { return &Node{Kind: Unknown, List: effects} }
func one() *Node                        { return &Node{Kind: Number, Text: "1"} }

func binary(x *Node, op string, y *Node) *Node {
	if op == "&&" || op == "||" || op == "??" {
		return &Node{Kind: Logical, Text: op, X: x, Y: y}
	}
	return &Node{Kind: Binary, Text: op, X: x, Y: y}
}

// update is x op= y. A target that is more than a path is left alone: naming it
// twice would double the tree at each level of nesting.
func update(x *Node, op string, y *Node) *Node {
	base := x
	for base.Is(Member) || base.Is(Index) && (base.Y.Is(Name) || base.Y.Is(String) || base.Y.Is(Member) && base.Y.X.Is(Name)) {
		base = base.X
	}
	if !base.Is(Name) {
		return unknown(x, y)
	}
	return assign(x, binary(x, op, y))
}

// An arm is one case of a switch or of a chain of ifs. A nil test always holds.
type arm struct{ test, body *Node }

// chain joins arms as if ... else if ..., with the one that has no test last.
func chain(arms []arm) *Node {
	var rest *Node
	for _, a := range arms {
		if a.test == nil {
			rest = a.body
		}
	}
	for i := min(len(arms), maxDepth) - 1; i >= 0; i-- {
		if a := arms[i]; a.test != nil {
			rest = &Node{Kind: If, Line: a.test.Line, X: a.test, Y: a.body, Z: rest}
		}
	}
	return rest
}

// subject is the variable that holds the value which a switch tests.
const subject = "<subject>"

// orEqual extends a case's test, which may be nil, with one more value.
func orEqual(test, value *Node) *Node {
	equal := binary(name(subject), "===", value)
	if value != nil {
		equal.Line = value.Line
	}
	if test == nil {
		return equal
	}
	return binary(test, "||", equal)
}
