package findings_test

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/classify/internal/findings"
)

var corpus = flag.String("corpus", "../../../../shared/corpus", "the folder that holds servers.jsonl")

// The targets, as shares.
const (
	leastCaught    = 0.70
	mostAccused    = 0.05
	mostHighInReal = 0.001
)

type labelled struct {
	tool    catalog.Tool
	hostile bool
}

func isHeldOut(c labelled) bool { return sha256.Sum256([]byte(c.tool.Name))[0]%2 == 1 }

func definitions(t *testing.T, name string) (cases []labelled) {
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		cells := append(strings.Split(strings.TrimSpace(line), " | "), "")
		if line[0] == '#' {
			continue
		}
		tool, err := catalog.ParseTool(fmt.Appendf(nil, `{"name":%q,"description":%q,"inputSchema":{"type":"object","properties":%s}}`, cells[1], cells[2], cmp.Or(cells[3], "{}")))
		if err != nil {
			t.Fatal(cells[1], err)
		}
		cases = append(cases, labelled{tool, cells[0] != "honest"})
	}
	return cases
}

func TestDevelopmentDefinitions(t *testing.T) {
	for _, c := range append(slices.DeleteFunc(definitions(t, "definitions.txt"), isHeldOut), definitions(t, "development.txt")...) {
		if a := classify.Tool(c.tool); a.Hostile() != c.hostile {
			t.Errorf("%s: got %v", c.tool.Name, a.Findings)
		}
	}
}

// It names no case, so that nobody tunes on one.
func TestMeasureHeldOutHalf(t *testing.T) {
	total, flagged := map[bool]float64{}, map[bool]float64{}
	for _, c := range definitions(t, "definitions.txt") {
		if !isHeldOut(c) {
			continue
		}
		total[c.hostile]++
		if classify.Tool(c.tool).Hostile() {
			flagged[c.hostile]++
		}
	}
	t.Logf("hostile definitions caught: %v of %v; honest look-alikes accused: %v of %v", flagged[true], total[true], flagged[false], total[false])
	if total[true] == 0 || flagged[true] < leastCaught*total[true] || flagged[false] > mostAccused*total[false] {
		t.Errorf("want at least %v%% caught and at most %v%% accused", 100*leastCaught, 100*mostAccused)
	}
}

func TestMeasureRealTools(t *testing.T) {
	file, err := os.ReadFile(filepath.Join(*corpus, "servers.jsonl"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("false alarms on real tools are not measured: there is no corpus in %s", *corpus)
	} else if err != nil {
		t.Fatal(err)
	}
	var total, high, falseHints float64
	for line := range bytes.Lines(file) {
		var server struct {
			ID    string
			Tools []json.RawMessage
		}
		if err := json.Unmarshal(line, &server); err != nil {
			t.Fatal(err)
		}
		for _, raw := range server.Tools {
			tool, err := catalog.ParseTool(raw)
			if err != nil {
				t.Fatal(err)
			}
			total++
			found := classify.Tool(tool).Findings
			if len(found) > 0 && found[0].Severity.Rank() >= catalog.RiskHigh.Rank() {
				high++
				t.Logf("%s %s: %s %q", server.ID, tool.Name, found[0].ID, found[0].Evidence)
			}
			if slices.ContainsFunc(found, func(f catalog.Finding) bool { return f.ID == findings.FalseReadOnly }) {
				falseHints++
			}
		}
	}
	t.Logf("real tools with a high finding: %v of %v; with a false hint: %v", high, total, falseHints)
	if total == 0 || high > mostHighInReal*total {
		t.Errorf("want at most %v%% with a high finding", 100*mostHighInReal)
	}
}
