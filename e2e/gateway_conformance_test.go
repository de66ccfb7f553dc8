//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/toolward/toolward/e2e/internal/e2etest"
)

const conformanceSuite = "@modelcontextprotocol/conformance@0.2.0-alpha.12"

// conformancePolicy lets everything through, but on the whole path: validated, counted and recorded.
const conformancePolicy = `{"version": "1", "default": "allow",
	"all_tools": {"limits": [{"counter": "all", "window": "minute", "max": 100000}]}}`

// TestConformance runs the official suite against the official server, directly and through the gateway.
func TestConformance(t *testing.T) {
	suite := filepath.Join(e2etest.NPM(t, conformanceSuite), "node_modules", "@modelcontextprotocol", "conformance", "dist", "index.js")
	node, server := node22(t), filepath.Join(t.TempDir(), "everything-server")
	if out, err := exec.Command("go", "build", "-o", server, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput(); err != nil {
		t.Fatalf("build the conformance server: %v\n%s", err, out)
	}
	for _, era := range []struct {
		revision  string
		stateless bool
		passes    int
	}{{"2025-11-25", false, 82}, {"2026-07-28", true, 165}} {
		t.Run(era.revision, func(t *testing.T) {
			direct := runConformance(t, node, suite, era.revision, startConformanceServer(t, server, era.stateless))
			url, _ := startHTTPGateway(t, e2etest.Install(t), conformancePolicy, "--upstream", startConformanceServer(t, server, era.stateless))
			through := runConformance(t, node, suite, era.revision, url)
			if diff := gocmp.Diff(direct, through); diff != "" {
				t.Errorf("checks differ (-direct +through the gateway):\n%s", diff)
			}
			passes := 0
			for check, n := range through {
				if strings.HasSuffix(check, " SUCCESS") {
					passes += n
				}
			}
			if passes != era.passes {
				t.Errorf("%d checks pass through the gateway, want %d", passes, era.passes)
			}
		})
	}
}

func node22(t *testing.T) string {
	node := cmp.Or(os.Getenv("TOOLWARD_TEST_NODE"), "node")
	out, err := exec.Command(node, "-p", "parseInt(process.versions.node)").Output()
	if major, _ := strconv.Atoi(strings.TrimSpace(string(out))); err != nil || major < 22 {
		if os.Getenv("CI") != "" || os.Getenv("TOOLWARD_TEST_NODE") != "" {
			t.Fatalf("%s is not Node 22 or later (%s, %v)", node, out, err)
		}
		t.Skip("the conformance suite needs Node 22: put it on PATH, or name it in TOOLWARD_TEST_NODE")
	}
	return node
}

func startConformanceServer(t *testing.T, server string, stateless bool) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	listener.Close()
	process := e2etest.Start(t, exec.Command(server, "-http="+address, "-stateless="+strconv.FormatBool(stateless)))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return "http://" + address + "/mcp"
		}
	}
	t.Fatalf("the conformance server did not start:\n%s", process.Output())
	return ""
}

var scenarioFolder = regexp.MustCompile(`^server-(.*)-\d{4}-\d\d-\d\dT`)

// runConformance returns how often each "scenario check status" came out. The suite's exit
// status is of no use: it leaves out the unscored scenarios. Notes that judge nothing are left out here.
func runConformance(t *testing.T, node, suite, revision, url string) map[string]int {
	dir := t.TempDir()
	out, _ := exec.CommandContext(t.Context(), node, suite, "server", "--url", url, "--requirements", revision, "-o", dir).CombinedOutput()
	files, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
	if len(files) == 0 {
		t.Fatalf("the suite wrote no results:\n%s", out)
	}
	counts := map[string]int{}
	for _, file := range files {
		var checks []struct{ ID, Status, ErrorMessage string }
		data, err := os.ReadFile(file)
		if err := cmp.Or(err, json.Unmarshal(data, &checks)); err != nil {
			t.Fatal(err)
		}
		scenario := scenarioFolder.FindStringSubmatch(filepath.Base(filepath.Dir(file)))[1]
		for _, check := range checks {
			if check.Status != "INFO" {
				counts[scenario+" "+check.ID+" "+check.Status]++
			}
			if check.Status == "FAILURE" && !strings.HasPrefix(scenario, "tasks-") {
				t.Logf("%s: %s %s: %s", url, scenario, check.ID, check.ErrorMessage)
			}
		}
	}
	return counts
}
