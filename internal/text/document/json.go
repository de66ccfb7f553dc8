package document

import (
	"errors"
	"regexp"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/toolward/toolward/internal/text/rawjson"
	"github.com/toolward/toolward/internal/text/textfile"
)

func parseJSON(text []byte) (*Node, error) {
	if !hasStructure(text) {
		return &Node{Kind: Object}, nil
	}
	clean, err := textfile.Standardize(text)
	if err != nil {
		return nil, unquoted(err)
	}
	value, err := hujson.Parse(clean)
	if err != nil {
		return nil, errors.New("this is not JSON")
	}
	return jsonNode(value), nil
}

func hasStructure(text []byte) bool {
	for range rawjson.Structure(text) {
		return true
	}
	return false
}

// quotedLiteral is the part of a syntax error that repeats the text.
var quotedLiteral = regexp.MustCompile(`(?s)invalid literal.*?(; (JSON needs|replace this|comments start|remove the) .{0,50})?$`)

func unquoted(err error) error {
	if fault, ok := errors.AsType[*textfile.Error](err); ok {
		fault.Message = quotedLiteral.ReplaceAllString(fault.Message, `this value lacks its quotes, or has a \ that is not doubled$1`)
	}
	return err
}

func jsonNode(v hujson.Value) *Node {
	n := &Node{value: span{v.StartOffset, v.EndOffset}, braced: true}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.Kind, n.Children = Object, jsonMembers(value)
	case *hujson.Array:
		n.Kind = Array
		for _, element := range value.Elements {
			n.Children = append(n.Children, jsonNode(element))
		}
	case hujson.Literal:
		switch value.Kind() {
		case 'n':
			n.Kind = Null
		case '"':
			n.Kind, n.Text = String, value.String()
		default:
			n.Text = string(value)
		}
	}
	return n
}

func jsonMembers(object *hujson.Object) []*Node {
	var members []*Node
	seen := map[string]bool{}
	for _, m := range slices.Backward(object.Members) {
		if key := jsonNode(m.Name).Text; !seen[key] {
			seen[key] = true
			n := jsonNode(m.Value)
			n.Key, n.member, n.keyAt = key, m.Name.StartOffset, m.Name.StartOffset
			members = append(members, n)
		}
	}
	slices.Reverse(members)
	return members
}
