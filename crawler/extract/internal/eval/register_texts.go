package eval

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

// Limits of the texts that are noted.
const (
	maxTexts     = 3000
	maxTextsSize = 4 << 20
)

// Texts are the instructions, prompts and resources that the source gives a server. There may be more prompts and resources.
type Texts struct {
	Found []catalog.Text
	// Constructed and Uncertain say that a server was seen to be made, and that some server's instructions are not wholly known.
	Constructed, Uncertain bool

	seen map[catalog.Digest]bool
	size int
}

// A textDefinition is a prompt or a resource, as far as its words go.
type textDefinition struct {
	Name        string           `json:"name,omitempty"`
	URI         string           `json:"uri,omitempty"`
	URITemplate string           `json:"uriTemplate,omitempty"`
	Title       string           `json:"title,omitempty"`
	Description string           `json:"description,omitempty"`
	Arguments   []textDefinition `json:"arguments,omitempty"`
}

func addText[T string | textDefinition](r *recognizer, kind catalog.TextKind, definition T) {
	data, _ := json.Marshal(definition) // strings cannot fail
	if !r.allocate(len(data)) {
		return
	}
	switch text, err := catalog.ParseText(kind, data); {
	case err != nil, r.texts.seen[text.Digest]: // its name is not known, or it is no news
	case len(r.texts.Found) == maxTexts || r.texts.size+len(data) > maxTextsSize:
		r.texts.Uncertain = r.texts.Uncertain || kind == catalog.Instructions
	default:
		r.texts.Found, r.texts.size, r.texts.seen[text.Digest] = append(r.texts.Found, text), r.texts.size+len(data), true
	}
}

// readInstructions reads the instructions that a server is made with.
func readInstructions(r *recognizer, u use) value {
	if !serverLibrary.MatchString(u.callee.origin + " " + u.callee.name) {
		return nil
	}
	r.texts.Constructed = true
	r.addInstructions(u.named.get("instructions"))
	for i, argument := range u.args {
		for _, option := range options(argument) {
			switch v := option.value.(type) {
			case *object:
				r.addInstructions(r.field(v, "instructions", "Instructions"))
				r.texts.Uncertain = r.texts.Uncertain || v.open && r.language() != syntax.Go
			case *term:
				if v.name == "WithInstructions" {
					r.addInstructions(v.arg(0))
				} else if i == 1 && r.language() != syntax.Go { // options, or instructions, from outside the source
					r.texts.Uncertain = true
				}
			default:
				if i == 1 && u.callee.name == "FastMCP" && r.language() == syntax.Python {
					r.addInstructions(v)
				}
			}
		}
	}
	return nil
}

// addInstructions notes each text that v may be, since hostile words could lie in the less likely one.
func (r *recognizer) addInstructions(v value) {
	for _, option := range options(v) {
		if text := textOf(option.value); text != "" {
			addText(r, catalog.Instructions, text)
		}
		r.texts.Uncertain = r.texts.Uncertain || !missing(option.value) && !is[str](option.value)
	}
}

// readDecoratedText reads Python's decorator for a prompt or a resource, with or without options.
func readDecoratedText(kind catalog.TextKind) reader {
	return func(r *recognizer, u use) value {
		if f := settle(u.arg(0)); functionIn(f, 1) != nil && serverLibrary.MatchString(u.callee.origin) {
			d := r.decorated(f, u.callee)
			if kind == catalog.Resource { // its first argument is no name
				d.name = r.completeFromFunction(definition{name: r.field(u.callee, "name"), handler: f}).name
			}
			r.addPromptOrResource(kind, d, cmp.Or(r.field(u.callee, "uri"), u.callee.arg(0)))
		}
		return skipHandler(r, u)
	}
}

// readPassedText reads a call that is given a prompt or a resource, and has this result.
func readPassedText(kind catalog.TextKind, result value) reader {
	return func(r *recognizer, u use) value {
		if serverLibrary.MatchString(u.callee.origin) {
			d, uri := r.passedText(kind, u)
			r.addPromptOrResource(kind, d, uri)
		}
		return result
	}
}

func (r *recognizer) passedText(kind catalog.TextKind, u use) (d definition, uri value) {
	first := settle(u.arg(0))
	if is[*object](first) {
		return r.complete(d, first), r.field(first, "uri", "URI", "uriTemplate", "URITemplate")
	}
	if t, ok := first.(*term); ok && r.language() == syntax.Go { // NewPrompt(name, options...) or NewResource(uri, name, options...)
		d.name = t.arg(0)
		if kind == catalog.Resource {
			uri, d.name = t.arg(0), t.arg(1)
		}
		for _, argument := range t.args {
			if option, ok := argument.(*term); ok && strings.HasSuffix(option.name, "Description") {
				d.description = option.arg(0)
			}
		}
		return d, uri
	}
	d.name = first // (name, [description or URI], [options or shape], handler)
	for i, argument := range u.args[min(1, len(u.args)):] {
		o, isObject := settle(argument).(*object)
		switch template, isTerm := settle(argument).(*term); {
		case isObject && u.callee.name == "prompt":
			d.input = o
		case isObject:
			d.input = r.field(o, "argsSchema")
			d = r.complete(d, o)
		case i > 0:
		case kind == catalog.Prompt:
			d.description = argument
		case isTerm:
			uri = template.arg(0)
		default:
			uri = argument
		}
	}
	return d, uri
}

func (r *recognizer) addPromptOrResource(kind catalog.TextKind, d definition, uri value) {
	words := textDefinition{Name: textOf(d.name), Title: textOf(d.title), Description: textOf(d.description)}
	switch address := textOf(uri); {
	case kind == catalog.Prompt:
		words.Arguments = r.promptArguments(d.input)
	case strings.Contains(address, "{"):
		kind, words.URITemplate = catalog.ResourceTemplate, address
	default:
		words.URI = address
	}
	addText(r, kind, words)
}

func (r *recognizer) promptArguments(input value) (arguments []textDefinition) {
	properties, _ := likeliest[*object](r.field(r.schemaOf(input, 0), "properties"))
	for name, property := range properties.all() {
		if r.work(1) {
			arguments = append(arguments, textDefinition{Name: name, Description: textOf(r.field(settle(property.value), "description"))})
		}
	}
	return arguments
}
