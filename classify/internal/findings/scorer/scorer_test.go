package scorer

import (
	"strings"
	"testing"
)

func TestTheEmbeddedTableIsReadWhole(t *testing.T) {
	if got := parse(embedded).String(); got != strings.ReplaceAll(embedded, "\r", "") {
		t.Error("the weights change when they are read and written again")
	}
}

func TestEveryFeatureHasItsOwnScore(t *testing.T) {
	s := Embedded()
	for f, w := range s.model {
		if got := int16(*s.slot(f)); got != w.Score {
			t.Errorf("%v: got %d, want %d", f, got, w.Score)
		}
	}
}

func TestScoreIsTheSumOfTheWeights(t *testing.T) {
	s := New(parse("heading\n\t-10\nis:user\t1\ntrait:private is:user\t20\t0\t0\t5\t0\t0\t0\nchat\t300\nthe chat\t4000\nabsent\t7\n"))
	the, chat := SymbolOf("the"), SymbolOf("chat")
	sentence := Sentence{Cues: []Symbol{SymbolOf("user").As(Plain), SymbolOf("private").As(Trait)}, Words: []Symbol{the, chat, the, chat}}
	if score, kind := s.Score(sentence), s.Kind(sentence); score != 4311 || kind != Fill {
		t.Errorf("got %d and %s, want 4311 and fill", score, Kinds[kind])
	}
}

func BenchmarkFirstUse(b *testing.B) {
	for b.Loop() {
		New(parse(embedded))
	}
}
