package policy

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// maxNumberLength bounds a number's text. With the bound on its size, that keeps exact arithmetic cheap.
const maxNumberLength = 400

// inRange reports whether a JSON number is one that servers read alike: not
// infinity to a 64-bit float, and not zero to one unless it is zero.
func inRange(n json.Number) bool {
	text := string(n)
	if len(text) > maxNumberLength {
		return false
	}
	digits := text
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		digits = text[:e]
		if exponent, err := strconv.Atoi(text[e+1:]); err != nil || exponent < -999 || exponent > 999 {
			return false
		}
	} else if len(text) < 300 {
		return true
	}
	f, err := strconv.ParseFloat(text, 64)
	return err == nil && (f != 0 || !strings.ContainsAny(digits, "123456789"))
}

// exact returns the value of a number that is in range.
func exact(n json.Number) decimal.Decimal { return decimal.RequireFromString(string(n)) }

// compareNumbers orders two numbers that are in range, exactly.
func compareNumbers(a, b json.Number) int {
	if a == b {
		return 0
	}
	// Rounding keeps order, so only a tie needs the slower arithmetic.
	fa, _ := a.Float64()
	fb, _ := b.Float64()
	if order := cmp.Compare(fa, fb); order != 0 {
		return order
	}
	return exact(a).Cmp(exact(b))
}
