package eval

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A binding is how a tool is tied to its code.
type binding struct {
	name     string // before any mount's prefix
	handler  value  // may be nil
	holder   value  // the object that defines the tool, which may have the handler as a member
	server   *term
	language syntax.Language
}

func (r *recognizer) bindingOf(d definition, name string, server *term) binding {
	b := binding{name: name, handler: d.run, holder: d.holder, server: server, language: r.language()}
	if b.handler == nil {
		b.handler = d.handler
	}
	return b
}

// A dispatcher is a handler of tools/call, which serves all the tools of its server.
type dispatcher struct {
	function *function
	server   *term
}

func (r *recognizer) addDispatcher(handler value, server *term) {
	if f := functionIn(handler, 2); f != nil && len(r.dispatchers) < maxOptions {
		r.dispatchers = append(r.dispatchers, dispatcher{f, server})
	}
}

// asksForCall reports whether a condition compares something with "tools/call".
func asksForCall(n *syntax.Node) bool {
	return n.Is(syntax.Binary) && strings.HasPrefix(n.Text, "==") && n.Y.Is(syntax.String) && n.Y.Text == "tools/call"
}

// handlerOf returns the function that serves a tool, or nil, and whether it serves others too.
func (e *explorer) handlerOf(b binding) (f *function, dispatches bool) {
	var others []*function
	for _, d := range slices.Backward(e.dispatchers) {
		if d.server == b.server && d.server != unknown {
			return d.function, true
		} else if d.function.scope.module.language == b.language {
			others = append(others, d.function)
		}
	}
	if f := functionIn(orUnknown(b.handler), 2); f != nil {
		return f, false
	}
	if len(others) == 0 {
		if f := functionIn(orUnknown(e.field(b.holder, "execute", "handler", "Handler", "run", "cb", "callback")), 2); f != nil {
			return f, false
		}
		for _, o := range e.outlines {
			if u := e.usage[o.code]; o.answersCalls && u != nil && u.latest != nil && u.latest.scope.module.language == b.language {
				others = append(others, u.latest)
			}
		}
	}
	if len(others) == 0 || slices.ContainsFunc(others, func(f *function) bool { return f.code != others[0].code }) {
		return nil, false
	}
	return others[0], true
}

// callOf returns the arguments with which a library calls a tool's handler.
func (t *tracer) callOf(f *function, b binding) (c call) {
	arguments, params := t.argument(""), f.code.Params[min(len(f.bound), len(f.code.Params)):]
	switch language := f.scope.module.language; {
	case t.dispatching:
		request := t.request(arguments)
		for i, p := range params {
			switch name := squeeze(p.Name()); {
			case name == "self":
				c.args = append(c.args, t.instanceOf(f))
			case name == "method":
				c.args = append(c.args, str("tools/call"))
			case name == "params":
				c.args = append(c.args, request.get("params"))
			case name == "ctx" || name == "context" || name == "id" || i > 0 && language == syntax.JavaScript:
				c.args = append(c.args, t.fresh())
			case language == syntax.Python && len(params) == 1 && p.Rest:
				c.args = append(c.args, str(b.name), arguments)
			case language != syntax.Python || strings.HasPrefix(name, "req") || name == "message" || name == "msg":
				c.args = append(c.args, request)
			case len(c.args) == 0 || strings.Contains(name, "name"):
				c.args = append(c.args, str(b.name))
				if p.Rest {
					return with(str(b.name), arguments)
				}
			default:
				c.args = append(c.args, arguments)
			}
		}
		c.this = t.instanceOf(f)
	case language == syntax.Python:
		c.named = t.clone(arguments)
	case language == syntax.Go:
		for _, p := range params {
			if kind := p.Type; kind.LastName() == "Context" || kind.Is(syntax.TypeOf) && kind.X.LastName() == "ServerSession" {
				c.args = append(c.args, t.fresh())
			} else {
				c.args = append(c.args, arguments)
			}
		}
	default:
		c = call{this: b.holder, args: []value{arguments, t.fresh()}}
		if f.owner != nil && !is[*object](b.holder) || f.owner != nil && b.holder.(*object).class == nil {
			c.this = t.instanceOf(f)
		}
	}
	return c
}

// instanceOf returns the latest instance of a method's class.
func (t *tracer) instanceOf(f *function) value {
	if f.owner == nil || len(f.owner.instances) == 0 {
		return unknown
	}
	return f.owner.instances[len(f.owner.instances)-1]
}

// request makes the message that calls the tool.
func (t *tracer) request(arguments value) *object {
	params := t.record("name", str(t.tool.name))
	t.put(params, "arguments", arguments)
	request := t.record("params", params)
	t.put(request, "method", str("tools/call"))
	params.open, request.open = true, true
	return request
}

// A signature is what a tool's schema says of its arguments.
type signature struct {
	name  string
	paths map[[2]string]string // of each parameter, by its parent's path and its squeezed name
	names map[string][]string  // of the parameters under each path
	free  map[string]bool      // the paths that take any text
}

var (
	narrowFormats = setOf("uuid date date-time time email ipv4 ipv6 hostname")
	hasPattern    = regexp.MustCompile(`"pattern":"`)
)

func signatureOf(name string, body []byte) signature {
	s := signature{name: name, paths: map[[2]string]string{}, names: map[string][]string{}, free: map[string]bool{}}
	var definition struct{ InputSchema json.RawMessage }
	var schema struct{ Properties map[string]json.RawMessage }
	if json.Unmarshal(body, &definition) != nil {
		return s
	}
	_ = json.Unmarshal(definition.InputSchema, &schema) // a schema of another shape has no patterns
	for _, p := range (catalog.Tool{InputSchema: definition.InputSchema}).Parameters() {
		keys := slices.DeleteFunc(slices.Clone(p.Path), func(key string) bool { return key == "*" })
		if len(keys) == 0 {
			continue
		}
		parent, path := strings.Join(keys[:len(keys)-1], "."), strings.Join(keys, ".")
		s.paths[[2]string{parent, squeeze(p.Name)}], s.names[parent] = path, append(s.names[parent], p.Name)
		// A type that the source does not show may be a narrow one.
		s.free[path] = strings.Contains(p.Type+p.ItemType, "string") && len(p.Enum) == 0 && !narrowFormats[p.Format] && !hasPattern.Match(schema.Properties[keys[0]])
	}
	return s
}

func (s signature) parameter(parent, name string) (path string, ok bool) {
	path, ok = s.paths[[2]string{parent, squeeze(name)}]
	return path, ok
}
