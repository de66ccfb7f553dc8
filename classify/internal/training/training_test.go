package training

import (
	"fmt"
	"math"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/judge"
	"github.com/toolward/toolward/classify/internal/model"
)

func TestForksShareAFamily(t *testing.T) {
	server := func(id string, names ...string) Server {
		s := Server{ID: id}
		for _, name := range names {
			s.Tools = append(s.Tools, catalog.Tool{Name: name, Description: id})
		}
		return s
	}
	family := families([]Server{
		server("parent", "a", "b", "c", "d"), server("fork", "a", "b", "x", "y"), server("fork-of-fork", "x", "y"),
		server("stranger", "a", "p", "q"), server("namesake", "p"),
	})
	if family["parent"] != family["fork-of-fork"] || family["stranger"] == family["parent"] || family["namesake"] == family["stranger"] {
		t.Errorf("got %v", family)
	}
}

func TestFitIsRepeatableAndBlindToWhatIsLeftOut(t *testing.T) {
	examples, err := Examples()
	if err != nil {
		t.Fatal(err)
	}
	var samples []Sample
	for i := 0; i < len(examples); i += 8 {
		s := examples[i]
		s.Server, s.Family = "server", fmt.Sprint("family", i%31)
		samples = append(samples, s)
	}
	all := func(string) bool { return true }
	want := NewTrainer(samples).Fit(all)

	held := Sample{Tool: catalog.Tool{Name: "frobnicate_payment"}, Label: Label{Category: catalog.Destructive}, Server: "held", Family: "held"}
	if got := NewTrainer(append(samples, held, held)).Fit(func(family string) bool { return family != "held" }); got != want {
		t.Error("a family that was left out changed the model")
	}
	m, err := model.Parse(want)
	if err != nil {
		t.Fatal(err)
	}
	if a := judge.Assess(m, catalog.Tool{Name: "send_payment", Description: "Sends money"}); a.Category != catalog.Financial {
		t.Errorf("the fitted model says %s", a.Category)
	}
}

func TestMetrics(t *testing.T) {
	var m Metrics
	for _, pair := range [][2]catalog.Category{
		{catalog.Read, catalog.Read}, {catalog.Read, catalog.Read}, {catalog.Execute, catalog.Read}, {catalog.Execute, catalog.Execute},
	} {
		m.Add(Label{Category: pair[0]}, catalog.Assessment{Category: pair[1], Confidence: 0.95})
	}
	for name, c := range map[string][2]float64{
		"accuracy": {m.Accuracy(), 0.75}, "macro-F1": {m.MacroF1(), (0.8 + 2.0/3) / 5},
		"dangerous as Read": {m.DangerousAsRead(), 0.5}, "calibration": {m.CalibrationError(), 0.2},
	} {
		if math.Abs(c[0]-c[1]) > 1e-9 {
			t.Errorf("%s is %v, want %v", name, c[0], c[1])
		}
	}
}
