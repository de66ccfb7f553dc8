// Package layout holds the test that imports run one way.
package layout

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/testenv/corpus"
)

const module = "github.com/toolward/toolward/"

// rules say what a package, with those below it, must not depend on even indirectly.
// A name that starts with "./" is ours.
var rules = map[string][]string{
	"catalog":      {"./policy", "./classify", "./crawler", "./db", "./gateway", "./web", "./templates", "net/http", "database/sql"},
	"policy":       {"./classify", "./crawler", "./db", "./gateway", "./web", "./templates", "github.com/mattn/go-sqlite3"},
	"classify":     {"./policy", "./crawler", "./db", "./gateway", "./web", "./templates"},
	"gateway":      {"./crawler", "./db", "./web", "./templates", "github.com/mattn/go-sqlite3", "github.com/jackc", "github.com/redis"},
	"db":           {"./web", "./templates", "github.com/labstack/echo"},
	"crawler":      {"./gateway", "./web", "./templates"},
	"templates":    {"./web", "github.com/labstack/echo"},
	"cmd/toolward": {"testing", "./internal/testenv/corpus", "./e2e/internal/e2etest"},
}

func within(pkg, tree string) bool {
	if ours, ok := strings.CutPrefix(tree, "./"); ok {
		tree = module + ours
	}
	return pkg == tree || strings.HasPrefix(pkg, tree+"/") && strings.Contains(tree, ".")
}

func TestImportsRunOneWay(t *testing.T) {
	list, err := exec.CommandContext(t.Context(), "go", "list", "-C", corpus.Root(t), "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for tree, forbidden := range rules {
		found := false
		for line := range strings.Lines(string(list)) {
			fields := strings.Fields(line)
			if !within(fields[0], "./"+tree) {
				continue
			}
			found = true
			for _, dep := range fields[1:] {
				for _, bad := range forbidden {
					if within(dep, bad) {
						t.Errorf("%s depends on %s", fields[0], dep)
					}
				}
			}
		}
		if !found {
			t.Errorf("there is a rule for %s, but no such package", tree)
		}
	}
}
