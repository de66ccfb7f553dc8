package training

import (
	"fmt"
	"io"
)

// A bound says on which side of a limit a figure should lie.
type bound string

const (
	atLeast bound = "≥"
	atMost  bound = "≤"
)

func (b bound) holds(value, limit float64) bool {
	return b == atLeast && value >= limit || b == atMost && value <= limit
}

// A Goal is a target for a figure.
type Goal struct {
	name   string
	bound  bound
	target float64
	// recorded is the target if that has been reached. Otherwise it is the figure that was reached, less the noise of refitting.
	recorded float64
}

// A Figure is a measured value and its goal.
type Figure struct {
	Goal
	value float64
}

// Judge writes the figures as Markdown, and names those that are worse than recorded.
func Judge(w io.Writer, figures []Figure) (fallen []string) {
	fmt.Fprint(w, "| Measure | Figure | Target | Recorded | Result |\n|---|---|---|---|---|\n")
	for _, f := range figures {
		result := "met"
		switch {
		case !f.bound.holds(f.value, f.recorded):
			result, fallen = "**worse than recorded**", append(fallen, f.name)
		case !f.bound.holds(f.value, f.target):
			result = "**missed**"
		}
		fmt.Fprintf(w, "| %s | %.4f | %s %g | %s %g | %s |\n", f.name, f.value, f.bound, f.target, f.bound, f.recorded, result)
	}
	return fallen
}
