package eval

import (
	"regexp"

	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// A hand-written server may keep a table from the names of methods to their handlers, and look each request up in it.

const listMethod = "tools/list"

// watchHandlerTables takes any function that is stored under "tools/list" for the answer to that request.
func (r *recognizer) watchHandlerTables() {
	seen := map[*syntax.Function]bool{}
	r.watchedKey, r.onStore = listMethod, func(v value) {
		if f := functionIn(orUnknown(v), 1); f != nil && !seen[f.code] {
			seen[f.code] = true
			r.addLister(lister{handler: f, call: call{scope: f.scope}, guard: r.guard})
		}
	}
}

func isListEntry(n *syntax.Node) bool {
	return n.Is(syntax.Pair) && n.X.Is(syntax.String) && n.X.Text == listMethod && (n.Y.Is(syntax.Func) || n.Y.Is(syntax.Member) || n.Y.Is(syntax.Name))
}

// routesList recognizes route("tools/list", handler), and the decorator @route("tools/list").
func routesList(u use) bool {
	named := u.call
	if u.callee.isCall {
		named = call{args: u.callee.args, named: u.callee.named}
	}
	return len(u.args) > 0 && named.param(0, "name") == str(listMethod) && is[*function](u.args[len(u.args)-1])
}

func readListRoute(r *recognizer, u use) value {
	r.onStore(u.args[len(u.args)-1])
	return unknown
}

// runTabled calls such a handler, which may return its answer or send it. Beside an SDK's tools, the table is likelier a client's or a proxy's.
func (r *recognizer) runTabled(l lister) {
	if len(r.tools) == 0 {
		r.listed = true
		answer := r.callBlind(l.handler.(*function))
		r.listed = false
		if is[*list](settle(answer)) && len(r.tools) == 0 {
			r.registerAll(r.items(answer), &term{guard: r.guard}, l.call, unchanged)
		}
	}
	r.guard = nil
}

var listConstant = regexp.MustCompile(`(?i)^(mcp_?)?(method_?)?(tools?_?list|list_?tools)(_?method)?$`)

// namesListMethod reports whether n is "tools/list", or a constant that is named for it.
func namesListMethod(n *syntax.Node) bool {
	if n.Is(syntax.String) {
		return n.Text == listMethod
	}
	return (n.Is(syntax.Name) || n.Is(syntax.Member)) && len(n.Text) >= len("toollist") && listConstant.MatchString(n.Text)
}
