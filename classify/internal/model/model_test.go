package model

import "testing"

func TestParseRefusesAShortLine(t *testing.T) {
	if _, err := Parse("word\tdelete\t\t1\t2\n"); err == nil {
		t.Error("no error")
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		if _, err := Parse(weightsFile); err != nil {
			b.Fatal(err)
		}
	}
}
