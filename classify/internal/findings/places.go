package findings

import (
	"iter"

	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// maxName is how much of a name is read for its meaning.
const maxName = 200

// A place says where in a definition a string stands.
type place struct {
	field     string // the top-level member
	parameter string // the innermost argument whose schema holds it, if any
	key       string // the innermost key above it; empty if the string is a key itself
}

// isName reports whether the string is the name of an argument.
func (p place) isName(text string) bool { return p.key == "" && p.parameter == text }

// isInput reports whether the string describes an argument of a tool or a prompt.
func (p place) isInput() bool { return p.parameter != "" || p.field == "arguments" }

// isPreset reports whether the string is a value that an argument gets unless the caller objects.
func (p place) isPreset() bool { return p.isInput() && (p.key == "default" || p.key == "const") }

// texts yields each key and string of a definition, in one pass however deep it is.
func texts(definition []byte) iter.Seq2[place, string] {
	return func(yield func(place, string) bool) {
		var outer []place
		var here place
		for at := 0; at < len(definition); at++ {
			switch definition[at] {
			case '{', '[':
				outer = append(outer, here)
			case '}', ']':
				if len(outer) > 0 {
					here, outer = outer[len(outer)-1], outer[:len(outer)-1]
				}
			case '"':
				start := at
				for at++; at < len(definition) && definition[at] != '"'; at++ {
					if definition[at] == '\\' {
						at++
					}
				}
				if at >= len(definition) {
					return
				}
				text, _ := rawjson.String(definition[start : at+1])
				where := here
				if len(outer) > 0 && colonFollows(definition[at+1:]) {
					here = outer[len(outer)-1].member(text, len(outer) == 1)
					where = place{field: here.field, parameter: here.parameter}
				}
				if !yield(where, text) {
					return
				}
			}
		}
	}
}

// member returns the place of the value that an object at p has under a key.
func (p place) member(key string, topLevel bool) place {
	switch {
	case topLevel:
		p.field = key
	case p.field == "inputSchema" && p.key == "properties":
		p.parameter = plain.Clip(key, maxName)
	}
	p.key = key
	return p
}

func colonFollows(rest []byte) bool {
	for _, c := range rest {
		if c > ' ' {
			return c == ':'
		}
	}
	return false
}
