// Package openapi holds the part of OpenAPI 3.1 that describes our API, and derives its schemas from Go types.
package openapi

import "strings"

// A Document describes an API.
type Document struct {
	OpenAPI    string              `json:"openapi"`
	Info       Info                `json:"info"`
	Servers    []Server            `json:"servers"`
	Paths      map[string]PathItem `json:"paths"`
	Webhooks   map[string]PathItem `json:"webhooks"`
	Components Components          `json:"components"`
}

// Info names an API.
type Info struct {
	Title       string `json:"title"`
	Version     string `json:"version"`
	Description string `json:"description"`
}

// A Server is the address that paths are relative to.
type Server struct {
	URL string `json:"url"`
}

// A PathItem maps methods, in lower case, to operations.
type PathItem map[string]Operation

// An Operation is one method of one path.
type Operation struct {
	ID          string                `json:"operationId"`
	Tags        []string              `json:"tags,omitempty"`
	Summary     string                `json:"summary"`
	Description string                `json:"description"`
	Parameters  []Parameter           `json:"parameters,omitempty"`
	RequestBody *RequestBody          `json:"requestBody,omitempty"`
	Responses   map[string]Response   `json:"responses"` // by status
	Security    []map[string][]string `json:"security,omitempty"`
}

// A Parameter is a part of a request's path, query or headers.
type Parameter struct {
	Name        string  `json:"name"`
	In          string  `json:"in"`
	Description string  `json:"description"`
	Required    bool    `json:"required,omitempty"`
	Schema      *Schema `json:"schema"`
}

// A RequestBody is what an operation reads.
type RequestBody struct {
	Required bool    `json:"required"`
	Content  Content `json:"content"`
}

// A Response is one of an operation's answers.
type Response struct {
	Description string            `json:"description"`
	Headers     map[string]Header `json:"headers,omitempty"`
	Content     Content           `json:"content,omitempty"`
}

// A Header is a header of a response.
type Header struct {
	Description string  `json:"description"`
	Required    bool    `json:"required,omitempty"`
	Schema      *Schema `json:"schema"`
}

// Content maps media types to the shapes of their bodies.
type Content map[string]Media

// Media is the shape of a body.
type Media struct {
	Schema *Schema `json:"schema"`
}

// Components are what the rest of a document refers to by name.
type Components struct {
	Schemas         map[string]*Schema        `json:"schemas"`
	SecuritySchemes map[string]SecurityScheme `json:"securitySchemes"`
}

// A SecurityScheme is a way to authenticate.
type SecurityScheme struct {
	Type        string `json:"type"`
	Scheme      string `json:"scheme"`
	Description string `json:"description"`
}

// A Schema is a JSON Schema.
type Schema struct {
	Ref                  string             `json:"$ref,omitempty"`
	Type                 string             `json:"type,omitempty"`
	Format               string             `json:"format,omitempty"`
	Description          string             `json:"description,omitempty"`
	Enum                 []string           `json:"enum,omitempty"`
	Pattern              string             `json:"pattern,omitempty"`
	Minimum              *int               `json:"minimum,omitempty"`
	Maximum              *int               `json:"maximum,omitempty"`
	Default              *int               `json:"default,omitempty"`
	Items                *Schema            `json:"items,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitempty"`
	Required             []string           `json:"required,omitempty"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitempty"`
	AnyOf                []*Schema          `json:"anyOf,omitempty"`

	// Order holds the names of Properties as they are written.
	Order []string `json:"-"`
}

const refPrefix = "#/components/schemas/"

// Component returns the name of the schema that s refers to, if it does.
func (s *Schema) Component() string { return strings.TrimPrefix(s.Ref, refPrefix) }

// Keywords returns the schema of a string that is one of values.
func Keywords[K ~string](values ...K) *Schema {
	s := &Schema{Type: "string"}
	for _, v := range values {
		s.Enum = append(s.Enum, string(v))
	}
	return s
}

// OrNull returns the schema of what fits s, or is null.
func OrNull(s *Schema) *Schema { return &Schema{AnyOf: []*Schema{s, {Type: "null"}}} }
