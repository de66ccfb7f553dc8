package templates

import (
	"strconv"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/text/plain"
)

// A Datum is one labelled amount in a chart.
type Datum struct {
	Label string
	Value int
	Tone  Tone
	Href  string // where its label leads, if anywhere
}

// A Column is one step of a series over time, such as an hour, split into parts.
type Column struct {
	Label string
	Parts []Datum // from the bottom up, with the same labels in every column
}

// CategoryData turns counts by category into chart data, worst first.
func CategoryData(counts map[catalog.Category]int) []Datum {
	var data []Datum
	for _, category := range catalog.Categories() {
		data = append(data, Datum{Label: string(category), Value: counts[category], Tone: CategoryTone(category)})
	}
	return data
}

// Percent writes part as a share of whole, never rounding something down to nothing.
func Percent(part, whole int) string {
	if part <= 0 || whole <= 0 {
		return "0%"
	}
	if part*100 < whole {
		return "<1%"
	}
	return strconv.Itoa((part*200+whole)/(whole*2)) + "%"
}

// extent is part's share of whole as an SVG length.
func extent(part, whole int) string {
	return strconv.FormatFloat(100*float64(part)/float64(max(whole, 1)), 'f', 2, 64) + "%"
}

func total(data []Datum) (sum int) {
	for _, d := range data {
		sum += d.Value
	}
	return sum
}

func largest(data []Datum) (most int) {
	for _, d := range data {
		most = max(most, d.Value)
	}
	return most
}

func tallest(columns []Column) (most int) {
	for _, c := range columns {
		most = max(most, total(c.Parts))
	}
	return most
}

// inWords is a chart for those who cannot see it.
func inWords(data []Datum) string {
	var parts []string
	for _, d := range data {
		if d.Value > 0 {
			parts = append(parts, plain.Number(d.Value)+" "+plain.Line(d.Label))
		}
	}
	if parts == nil {
		return "none"
	}
	return strings.Join(parts, ", ")
}
