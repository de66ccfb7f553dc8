package training

import (
	"fmt"
	"math"
	"slices"
	"strings"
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

func TestAMissIsPrintedAndOnlyAFallFails(t *testing.T) {
	var out strings.Builder
	fallen := Judge(&out, []Figure{
		{Goal{"reached", atLeast, 0.9, 0.9}, 0.9},
		{Goal{"short", atLeast, 0.9, 0.8}, 0.85},
		{Goal{"sunk", atLeast, 0.9, 0.8}, 0.79},
		{Goal{"risen", atMost, 0.01, 0.02}, 0.03},
	})
	if !slices.Equal(fallen, []string{"sunk", "risen"}) || strings.Count(out.String(), "**missed**") != 1 || strings.Count(out.String(), "| met |") != 1 {
		t.Errorf("got %v from\n%s", fallen, &out)
	}
}

func TestMeasureMoney(t *testing.T) {
	got, err := MeasureMoney("F send_payment(amount) Sends money\r\nF list_notes() Lists notes\nR get_time()\nW pay_invoice() Pays an invoice\nR get_date()\n")
	if want := (Money{Counts{Hits: 1, Misses: 1, FalseAlarms: 1}, 3}); got != want || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{"", "F pay()", "R get_time()", "no label"} {
		if _, err := MeasureMoney(text); err == nil {
			t.Errorf("%q was measured", text)
		}
	}
}
