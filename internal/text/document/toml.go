package document

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/toolward/toolward/internal/text/textfile"
)

// Both TOML parsers take time that grows with the square of a table's keys.
const maxTOMLKeys = 20_000

func parseTOML(text []byte) (*Node, error) {
	if bytes.Count(text, []byte("="))+bytes.Count(text, []byte("[")) > maxTOMLKeys {
		return nil, fmt.Errorf("more than the limit of %d keys, tables and lists", maxTOMLKeys)
	}
	if err := toml.Unmarshal(text, new(map[string]any)); err != nil {
		return nil, tomlError(text, err)
	}
	root := &Node{Kind: Object}
	table := root
	var p unstable.Parser
	for p.Reset(text); p.NextExpression(); {
		switch e := p.Expression(); e.Kind {
		case unstable.Table, unstable.ArrayTable:
			var keys span
			table, keys = descend(root, e)
			open := bytes.LastIndexByte(text[:keys.start], '[')
			table.headers = append(table.headers, span{open, keys.end + bytes.IndexByte(text[keys.end:], ']') + 1})
		case unstable.KeyValue:
			addKeyValue(text, table, e, false)
		}
	}
	return root, p.Error()
}

var loneReturn = regexp.MustCompile("\r[^\n]")

// tomlError names the likely cause in words of its own, since the parser's may quote the text.
func tomlError(text []byte, err error) error {
	message := "this is not valid TOML"
	switch {
	case strings.Contains(err.Error(), "already"):
		message += ": a key or a table is defined twice"
	case strings.Contains(err.Error(), "escape"):
		message += `: double each \ in a "string", or write it in 'single quotes'`
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")):
		message += ": remove the Markdown fence around it"
	case loneReturn.Match(text):
		message += ": its lines end in CR alone; save it with LF or CRLF"
	case bytes.ContainsAny(text, "\u00a0\u200b\ufeff“”‘’"):
		message += ": look for a curly quote or an invisible character, such as a no-break space"
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := fault.Position()
		return &textfile.Error{Line: line, Column: column, Message: message}
	}
	return errors.New(message)
}

// descend follows an expression's dotted key from a table, making what is missing. It also returns where the key is.
func descend(n *Node, e *unstable.Node) (*Node, span) {
	keys := span{start: -1}
	for it := e.Key(); it.Next(); {
		key, at := string(it.Node().Data), rawSpan(it.Node())
		if keys.end = at.end; keys.start < 0 {
			keys.start = at.start
		}
		if n.Get(key) == nil {
			// The tables of an array are read as one, in which a key can be a value and then a table.
			n.Kind = Object
			n.Children = append(n.Children, &Node{Kind: Object, Key: key, member: keys.start, keyAt: at.start})
		}
		n = n.Get(key)
	}
	return n, keys
}

func addKeyValue(text []byte, table *Node, e *unstable.Node, braced bool) {
	n, keys := descend(table, e)
	end := rawSpan(e).end
	n.value = span{end - len(bytes.TrimLeft(text[keys.end:end], " \t=")), end}
	n.braced, n.Children = braced, nil
	fillTOML(text, n, e.Value())
}

func fillTOML(text []byte, n *Node, v *unstable.Node) {
	switch v.Kind {
	case unstable.InlineTable:
		n.Kind = Object
		for it := v.Children(); it.Next(); {
			addKeyValue(text, n, it.Node(), true)
		}
	case unstable.Array:
		n.Kind = Array
		for it := v.Children(); it.Next(); {
			element := &Node{value: rawSpan(it.Node())}
			fillTOML(text, element, it.Node())
			n.Children = append(n.Children, element)
		}
	case unstable.String:
		n.Kind, n.Text = String, string(v.Data)
	default:
		n.Kind, n.Text = Scalar, string(v.Data)
	}
}

func rawSpan(n *unstable.Node) span { return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)} }
