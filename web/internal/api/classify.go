package api

import (
	"bytes"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/mcp/tooldef"
	"github.com/toolward/toolward/internal/text/plain"
)

const maxClassified = 2000

// A Classification assesses a caller's own tools and texts, and grades them as one server.
type Classification struct {
	Classifier string `json:"classifier"`
	catalog.Grading
	Tools []catalog.Assessment `json:"tools"`
	Texts []catalog.TextEntry  `json:"texts,omitempty"`
}

// classify refuses the whole body if part cannot be read: a grade of the rest would flatter it.
func (s *server) classify(c echo.Context) error {
	body, err := readBody(c)
	if err != nil {
		return err
	}
	input, err := tooldef.ReadAll(bytes.NewReader(body), "body")
	if err != nil {
		return badRequest.errorf("%s", plain.Clip(err.Error(), 1000))
	}
	tools := input.Tools
	if len(input.Texts) > maxClassified {
		return tooLarge.errorf("A request may hold %s prompts and resources, and this one has %s.", plain.Number(maxClassified), plain.Number(len(input.Texts)))
	}
	if len(tools) > maxClassified {
		return tooLarge.errorf("A request may hold %s, and this one has %s.", plain.Count(maxClassified, "tool"), plain.Number(len(tools)))
	}
	result := Classification{Classifier: classify.Version, Tools: classify.Tools(tools)}
	entries := make([]catalog.Entry, len(tools))
	for i, tool := range tools {
		entries[i] = catalog.Entry{Assessment: result.Tools[i], Tool: tool}
	}
	result.Texts = classify.Texts(input.Texts)
	result.Grading = classify.GradeTexts(classify.Grade(entries, true), result.Texts)
	return respond(c, result)
}
