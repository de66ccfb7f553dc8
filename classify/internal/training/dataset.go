// Package training fits the classifier's model and measures it. It is not linked into the program.
package training

import (
	"bufio"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// A Label is the right answer for a tool.
type Label struct {
	Category catalog.Category
	Flags    []catalog.Flag
}

// A Sample is a labelled tool.
type Sample struct {
	Label
	Tool     catalog.Tool
	Original *Label // the corpus's own label, if it has one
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

//go:embed labels.tsv
var ownLabels string

// LoadCorpus reads servers.jsonl and labels.jsonl from a folder, and applies the project's own labels.
func LoadCorpus(dir string) (*Corpus, error) {
	servers, err := readLines[Server](filepath.Join(dir, "servers.jsonl"))
	if err != nil {
		return nil, err
	}
	labels, err := readLines[toolLabel](filepath.Join(dir, "labels.jsonl"))
	if err != nil {
		return nil, err
	}
	own, err := parseLabels(ownLabels)
	if err != nil {
		return nil, err
	}
	return newCorpus(servers, labels, own)
}

type toolLabel struct {
	Server, Tool string
	Label
}

// newCorpus labels the servers' tools. An own label replaces the original one, or adds a sample.
func newCorpus(servers []Server, original, own []toolLabel) (*Corpus, error) {
	c := &Corpus{Servers: servers, Families: families(servers)}
	tools := map[string][]catalog.Tool{}
	for _, s := range servers {
		tools[s.ID] = s.Tools
	}
	places := map[[2]string]int{}
	for n, l := range slices.Concat(original, own) {
		if i, known := places[[2]string{l.Server, l.Tool}]; known && n >= len(original) {
			c.Samples[i].Label = l.Label
			continue
		}
		i := slices.IndexFunc(tools[l.Server], func(t catalog.Tool) bool { return t.Name == l.Tool })
		if i < 0 {
			return nil, fmt.Errorf("a label names %q of %s, which servers.jsonl lacks", l.Tool, l.Server)
		}
		s := Sample{Label: l.Label, Tool: tools[l.Server][i], Server: l.Server, Family: c.Families[l.Server]}
		if n < len(original) {
			s.Original = &l.Label
		}
		places[[2]string{l.Server, l.Tool}], c.Samples = len(c.Samples), append(c.Samples, s)
	}
	return c, nil
}

// parseLabels reads lines of a server, a tool and a label, separated by tabs.
func parseLabels(text string) (labels []toolLabel, err error) {
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		cells := strings.Split(line, "\t")
		label, ok := parseLabel(cells[len(cells)-1])
		if !ok || len(cells) != 3 {
			return nil, fmt.Errorf("labels.tsv, line %d: want a server, a tool and a label", i+1)
		}
		labels = append(labels, toolLabel{cells[0], cells[1], label})
	}
	return labels, nil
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
