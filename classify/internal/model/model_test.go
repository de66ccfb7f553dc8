package model

import (
	"math"
	"os"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/reading"
)

func TestParseRefusesBadLines(t *testing.T) {
	const line = "word\tdelete\t\t1\t2\t3\t4\t5\t6\t7\t8"
	for name, lines := range map[string]string{"short": line, "too great": line + "\t128", "repeated": line + "\t9\n" + line + "\t9"} {
		if _, err := Parse("# heading\n" + lines); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestScoreCountsAFeatureOnce(t *testing.T) {
	m, err := Parse(Format(map[reading.Feature]Weights{Bias: {Unit}, {Kind: "name", A: "zebra"}: {1: -Unit}}))
	if err != nil {
		t.Fatal(err)
	}
	r := reading.Read(catalog.Tool{Name: "zebra_zebra"})
	squares, value := 0, 0
	r.Features(func(f reading.Feature, v int) {
		if squares += v * v; f.Kind == "name" {
			value = v
		}
	})
	if got, want := m.Score(r), -float64(value)*Scale(squares); got[0] != 1 || math.Abs(got[1]-want) > 1e-9 || got[2] != 0 {
		t.Errorf("got %v, want 1, %v and zeros", got, want)
	}
}

func TestEmbeddedTableMatchesItsText(t *testing.T) {
	text, err := os.ReadFile("weights.tsv")
	if err != nil {
		t.Fatal(err)
	}
	if m, err := Parse(string(text)); err != nil || m.table != embedded {
		t.Errorf("weights.bin is not made from weights.tsv (%v): run `make train`", err)
	}
}
