package training

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/model"
)

//go:embed examples/*.txt
var exampleFiles embed.FS

// Examples returns the project's own model-labelled examples, whose format examples/README.md gives.
func Examples() ([]Sample, error) {
	paths, err := fs.Glob(exampleFiles, "examples/*.txt")
	if err != nil {
		return nil, err
	}
	var samples []Sample
	for _, path := range paths {
		text, err := exampleFiles.ReadFile(path)
		if err != nil {
			return nil, err
		}
		parsed, err := ParseExamples(string(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		samples = append(samples, parsed...)
	}
	return samples, nil
}

// ParseExamples reads lines such as "Wo send_mail(to,body) Sends an email".
func ParseExamples(text string) (samples []Sample, err error) {
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		s, err := parseExample(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		samples = append(samples, s)
	}
	return samples, nil
}

// parseLabel reads the first letter of a category and then that of each flag, as in "Wo".
func parseLabel(text string) (l Label, ok bool) {
	i := slices.IndexFunc(catalog.Categories(), func(c catalog.Category) bool { return strings.HasPrefix(text, string(c[:1])) })
	if i < 0 || strings.Trim(text[1:], "suo") != "" {
		return l, false
	}
	l.Category = catalog.Categories()[i]
	for _, flag := range model.Flags {
		if strings.Contains(text[1:], string(flag[:1])) {
			l.Flags = append(l.Flags, flag)
		}
	}
	return l, true
}

func parseExample(line string) (s Sample, err error) {
	letters, rest, _ := strings.Cut(line, " ")
	name, rest, _ := strings.Cut(rest, "(")
	parameters, description, closed := strings.Cut(rest, ")")
	label, ok := parseLabel(letters)
	if !closed || !ok {
		return s, errors.New("want a label, a name, parameters in brackets and a description")
	}
	s.Label, s.Family = label, "example:"+name
	definition, err := json.Marshal(struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		InputSchema json.RawMessage `json:"inputSchema,omitempty"`
	}{name, strings.TrimSpace(description), exampleSchema(parameters)})
	if err == nil {
		s.Tool, err = catalog.ParseTool(definition)
	}
	return s, err
}

// exampleSchema makes a schema of "id,action=get/delete".
func exampleSchema(parameters string) json.RawMessage {
	if parameters == "" {
		return nil
	}
	var properties []string
	for parameter := range strings.SplitSeq(parameters, ",") {
		name, values, isEnum := strings.Cut(parameter, "=")
		enum := ""
		if isEnum {
			enum = `"enum":["` + strings.ReplaceAll(values, "/", `","`) + `"]`
		}
		properties = append(properties, fmt.Sprintf("%q:{%s}", name, enum))
	}
	return json.RawMessage(`{"properties":{` + strings.Join(properties, ",") + `}}`)
}
