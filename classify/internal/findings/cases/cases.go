// Package cases reads files of labelled definitions. It is not linked into the program.
package cases

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// A Case is one line: kind | name | description | properties of the input schema, if any.
type Case struct {
	Kind string
	Tool catalog.Tool
}

// Hostile reports whether the case is of any kind but "honest".
func (c Case) Hostile() bool { return c.Kind != "honest" }

// Read returns the cases in some files. It skips blank lines and those that start with "#".
func Read(paths ...string) (cases []Case, err error) {
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for i, line := range strings.Split(string(file), "\n") {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			cells := append(strings.SplitN(line, " | ", 4), "")
			if len(cells) < 4 {
				return nil, fmt.Errorf("%s, line %d: want a kind, a name and a description", path, i+1)
			}
			tool, err := Define(cells[1], cells[2], cmp.Or(cells[3], "{}"))
			if err != nil {
				return nil, fmt.Errorf("%s, line %d: %w", path, i+1, err)
			}
			cases = append(cases, Case{cells[0], tool})
		}
	}
	return cases, nil
}

// Define makes a definition. The properties are JSON.
func Define(name, description, properties string) (catalog.Tool, error) {
	return catalog.ParseTool(fmt.Appendf(nil, `{"name":%s,"description":%s,"inputSchema":{"type":"object","properties":%s}}`, Quote(name), Quote(description), properties))
}

// Quote returns a text as a JSON string.
func Quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always can be
	return string(quoted)
}
