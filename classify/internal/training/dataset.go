// Package training fits the classifier's model and measures it. It is not linked into the program.
package training

import (
	"bufio"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// A Sample is a labelled tool.
type Sample struct {
	Tool     catalog.Tool
	Category catalog.Category
	Flags    []catalog.Flag
	Server   string // empty for one of the project's own examples
	Family   string // the same for servers that share most of their tools
}

// A Server is one line of servers.jsonl.
type Server struct {
	ID    string         `json:"id"`
	Tools []catalog.Tool `json:"tools"`
}

// A Corpus is real servers, and labels for most of their tools.
type Corpus struct {
	Servers  []Server
	Samples  []Sample
	Families map[string]string // by server
}

// LoadCorpus reads servers.jsonl and labels.jsonl from a folder.
func LoadCorpus(dir string) (*Corpus, error) {
	servers, err := readLines[Server](filepath.Join(dir, "servers.jsonl"))
	if err != nil {
		return nil, err
	}
	labels, err := readLines[struct {
		Server, Tool string
		Category     catalog.Category
		Flags        []catalog.Flag
	}](filepath.Join(dir, "labels.jsonl"))
	if err != nil {
		return nil, err
	}
	c := &Corpus{Servers: servers, Families: families(servers)}
	tools := map[string][]catalog.Tool{}
	for _, s := range servers {
		tools[s.ID] = s.Tools
	}
	for _, l := range labels {
		i := slices.IndexFunc(tools[l.Server], func(t catalog.Tool) bool { return t.Name == l.Tool })
		if i < 0 {
			return nil, fmt.Errorf("labels.jsonl names %q of %s, which servers.jsonl lacks", l.Tool, l.Server)
		}
		c.Samples = append(c.Samples, Sample{tools[l.Server][i], l.Category, l.Flags, l.Server, c.Families[l.Server]})
	}
	return c, nil
}

func readLines[T any](path string) (values []T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the corpus: %w", err)
	}
	defer file.Close()
	for dec := json.NewDecoder(bufio.NewReader(file)); ; {
		var value T
		if err := dec.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, fmt.Errorf("read %s, record %d: %w", path, len(values)+1, err)
		}
		values = append(values, value)
	}
}

// families joins two servers if at least half the tool names of the smaller are also the other's, and
// gives each server the least id of those joined to it. One shared name joins them only if its description is shared too.
func families(servers []Server) map[string]string {
	parent := map[string]string{}
	root := func(id string) string {
		for parent[id] != "" {
			id = parent[id]
		}
		return id
	}
	type holder struct {
		server      int
		description string
	}
	holders := map[string][]holder{}
	for i, s := range servers {
		shared, alike := map[int]int{}, map[int]bool{}
		for _, t := range s.Tools {
			for _, h := range holders[t.Name] {
				shared[h.server]++
				alike[h.server] = alike[h.server] || h.description == t.Description
			}
			holders[t.Name] = append(holders[t.Name], holder{i, t.Description})
		}
		for j, n := range shared {
			a, b := root(s.ID), root(servers[j].ID)
			if a != b && 2*n >= min(len(s.Tools), len(servers[j].Tools)) && (n > 1 || alike[j]) {
				parent[max(a, b)] = min(a, b)
			}
		}
	}
	family := map[string]string{}
	for _, s := range servers {
		family[s.ID] = root(s.ID)
	}
	return family
}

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

func parseExample(line string) (s Sample, err error) {
	label, rest, _ := strings.Cut(line, " ")
	name, rest, _ := strings.Cut(rest, "(")
	parameters, description, closed := strings.Cut(rest, ")")
	category := slices.IndexFunc(catalog.Categories(), func(c catalog.Category) bool { return c[0] == label[0] })
	if !closed || category < 0 || strings.Trim(label[1:], "suo") != "" {
		return s, errors.New("want a label, a name, parameters in brackets and a description")
	}
	s.Category, s.Family = catalog.Categories()[category], "example:"+name
	for _, flag := range []catalog.Flag{catalog.Secrets, catalog.Untrusted, catalog.Outbound} {
		if strings.Contains(label[1:], string(flag[0])) {
			s.Flags = append(s.Flags, flag)
		}
	}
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

// Folds deals whole families into n folds of nearly equal size, and returns each family's fold.
func Folds(samples []Sample, n int) map[string]int {
	sizes := map[string]int{}
	var order []string
	for _, s := range samples {
		if sizes[s.Family]++; sizes[s.Family] == 1 {
			order = append(order, s.Family)
		}
	}
	slices.SortFunc(order, func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], cmp.Compare(a, b)) })
	folds, filled := map[string]int{}, make([]int, n)
	for _, family := range order {
		folds[family] = slices.Index(filled, slices.Min(filled))
		filled[folds[family]] += sizes[family]
	}
	return folds
}
