package eval

import (
	"encoding/json"
	"slices"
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
	// Constructed and Doubtful say that a server was seen to be made, and that some server's instructions are not wholly known.
	Constructed, Doubtful bool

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

func addText[T string | textDefinition](m *machine, kind catalog.TextKind, definition T) {
	data, _ := json.Marshal(definition) // strings cannot fail
	if !m.allocate(len(data)) {
		return
	}
	switch text, err := catalog.ParseText(kind, data); {
	case err != nil, m.texts.seen[text.Digest]: // its name is not known, or it is no news
	case len(m.texts.Found) == maxTexts || m.texts.size+len(data) > maxTextsSize:
		m.texts.Doubtful = m.texts.Doubtful || kind == catalog.Instructions
	default:
		if m.texts.seen == nil {
			m.texts.seen = map[catalog.Digest]bool{}
		}
		m.texts.Found, m.texts.size, m.texts.seen[text.Digest] = append(m.texts.Found, text), m.texts.size+len(data), true
	}
}

var serverConstructors = []string{"McpServer", "Server", "FastMCP", "MCPServer", "NewServer", "NewMCPServer"}

// noticeInstructions looks at each call of a library, for the instructions that a server is made with.
func (m *machine) noticeInstructions(t *term) {
	if !slices.Contains(serverConstructors, t.name) || !serverLibrary.MatchString(t.origin+" "+t.name) {
		return
	}
	m.texts.Constructed = true
	m.addInstructions(t.named.get("instructions"))
	for i, argument := range t.args {
		for _, option := range options(argument) {
			switch v := option.value.(type) {
			case *object:
				m.addInstructions(m.field(v, "instructions", "Instructions"))
				m.texts.Doubtful = m.texts.Doubtful || v.open && m.language() != syntax.Go
			case *term:
				if v.name == "WithInstructions" {
					m.addInstructions(v.arg(0))
				} else if i == 1 && m.language() != syntax.Go { // options, or instructions, from outside the source
					m.texts.Doubtful = true
				}
			default:
				if i == 1 && t.name == "FastMCP" && m.language() == syntax.Python {
					m.addInstructions(v)
				}
			}
		}
	}
}

// addInstructions notes each text that v may be, since hostile words could lie in the less likely one.
func (m *machine) addInstructions(v value) {
	for _, option := range options(v) {
		if text := textOf(option.value); text != "" {
			addText(m, catalog.Instructions, text)
		}
		m.texts.Doubtful = m.texts.Doubtful || !missing(option.value) && !is[str](option.value)
	}
}

// noticeText looks at each call of a library, for the registration of a prompt or a resource.
func (m *machine) noticeText(t *term, c call) {
	isPrompt := slices.Contains([]string{"prompt", "registerPrompt", "addPrompt", "AddPrompt"}, t.name)
	isResource := slices.Contains([]string{"resource", "registerResource", "addResource", "addResourceTemplate", "AddResource", "AddResourceTemplate"}, t.name)
	if !isPrompt && !isResource || !t.isServer() || !serverLibrary.MatchString(t.origin) {
		return
	}
	var d definition
	var uri value
	switch first := settle(c.arg(0)); {
	case m.language() == syntax.Python: // a decorator, with or without options
		if functionIn(first, 1) == nil {
			return
		}
		if d = m.decorated(first, t); isResource {
			uri = t.arg(0)
			d.name = m.completeFromFunction(definition{name: m.field(t, "name"), handler: first}).name
			if named := m.field(t, "uri"); named != nil {
				uri = named
			}
		}
	case is[*object](first):
		d, uri = m.complete(d, first), m.field(first, "uri", "URI", "uriTemplate", "URITemplate")
	case is[*term](first) && m.language() == syntax.Go: // NewPrompt(name, options...) or NewResource(uri, name, options...)
		made := first.(*term)
		if d.name = made.arg(0); isResource {
			uri, d.name = made.arg(0), made.arg(1)
		}
		for _, argument := range made.args {
			if option, ok := argument.(*term); ok && strings.HasSuffix(option.name, "Description") {
				d.description = option.arg(0)
			}
		}
	default: // (name, [description or URI], [options or shape], handler)
		d.name = first
		for i, argument := range c.args[min(1, len(c.args)):] {
			o, isObject := settle(argument).(*object)
			switch template, isTerm := settle(argument).(*term); {
			case isObject && t.name == "prompt":
				d.input = o
			case isObject:
				d.input = m.field(o, "argsSchema")
				d = m.complete(d, o)
			case i > 0:
			case isPrompt:
				d.description = argument
			case isTerm:
				uri = template.arg(0)
			default:
				uri = argument
			}
		}
	}
	words := textDefinition{Name: textOf(d.name), Title: textOf(d.title), Description: textOf(d.description)}
	switch address := textOf(uri); {
	case isPrompt:
		words.Arguments = m.promptArguments(d.input)
		addText(m, catalog.Prompt, words)
	case strings.Contains(address, "{"):
		words.URITemplate = address
		addText(m, catalog.ResourceTemplate, words)
	default:
		words.URI = address
		addText(m, catalog.Resource, words)
	}
}

func (m *machine) promptArguments(input value) (arguments []textDefinition) {
	properties, _ := likeliest[*object](m.field(m.schemaOf(input, 0), "properties"))
	for name, property := range properties.all() {
		if m.work(1) {
			arguments = append(arguments, textDefinition{Name: name, Description: textOf(m.field(settle(property.value), "description"))})
		}
	}
	return arguments
}
