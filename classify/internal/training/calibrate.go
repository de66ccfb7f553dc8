package training

import (
	"math"

	"github.com/toolward/toolward/classify/internal/model"
)

type scoredRow struct {
	row
	scores model.Scores
}

// calibrate finds the scale at which held-out scores best predict the labels, and each flag's best threshold.
func calibrate(rows []scoredRow) (scale float64, thresholds [len(model.Flags)]float64) {
	if len(rows) == 0 {
		return 1, thresholds
	}
	scale = best(0.5, 2, 0.05, func(scale float64) (likelihood float64) {
		for _, r := range rows {
			for i := range model.Categories {
				r.scores[i] *= scale
			}
			likelihood += math.Log(r.scores.Probabilities()[r.category])
		}
		return likelihood
	})
	for i := range thresholds {
		// F1 is summed over neighbouring thresholds, since alone its peak is mostly noise.
		thresholds[i] = best(-2, 2, 0.1, func(threshold float64) (sum float64) {
			for _, nearby := range []float64{-0.4, -0.2, 0, 0.2, 0.4} {
				var c Counts
				for _, r := range rows {
					c.add(r.flags[i], r.scores[model.Categories+i] > threshold+nearby)
				}
				sum += c.F1()
			}
			return sum
		})
	}
	return scale, thresholds
}

// best returns the value in a range that has the greatest merit.
func best(from, to, step float64, merit func(float64) float64) (value float64) {
	greatest := math.Inf(-1)
	for x := from; x <= to; x += step {
		if m := merit(x); m > greatest {
			value, greatest = x, m
		}
	}
	return value
}
