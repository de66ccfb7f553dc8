package policycheck

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/policy"
)

// inManual returns the matches of a pattern in the policy manual, of which there must be some.
func inManual(t *testing.T, pattern string) [][]string {
	t.Helper()
	text, err := os.ReadFile("../../../docs/policy.md")
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r", ""), -1)
	if len(matches) == 0 {
		t.Fatalf("nothing matches %s (%v)", pattern, err)
	}
	return matches
}

func TestManualExamples(t *testing.T) {
	for _, example := range inManual(t, "(?s)```json policy\n(.*?)```.*?```json cases\n(.*?)```") {
		p, err := policy.Load([]byte(example[1]))
		if err != nil {
			t.Fatal(err)
		}
		if warnings := Warnings(p, nil); warnings != nil {
			t.Error(warnings)
		}
		cases, err := ReadCases(strings.NewReader(example[2]))
		if err != nil {
			t.Fatal(err)
		}
		runner := NewRunner(p, nil, nil)
		for _, c := range cases {
			if err := runner.Run(c); err != nil {
				t.Errorf("%s: %v", c.Title(), err)
			}
		}
	}
}

func TestManualDigestVectors(t *testing.T) {
	for _, vector := range inManual(t, `tool +(.*)\ncanonical +(.*)\ndigest +(.*)`) {
		tool, err := catalog.ParseTool([]byte(vector[1]))
		if want := vector[3]; err != nil || string(tool.Digest) != want || fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(vector[2]))) != want {
			t.Errorf("%s has the digest %s (%v), want %s", vector[1], tool.Digest, err, want)
		}
	}
}
