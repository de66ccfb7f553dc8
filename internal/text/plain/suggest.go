package plain

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestWord bounds the work spent on text that is no word at all.
const longestWord = 200

// Nearest returns the known word that word most likely stands for, if any is close.
func Nearest(word string, known []string) (nearest string, ok bool) {
	if len(word) > longestWord {
		return "", false
	}
	word = strings.ToLower(word)
	best := min(max(2, len(word)/3), len(word)/2) + 1
	for _, k := range known {
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(k)); distance < best {
			nearest, best, ok = k, distance, true
		}
	}
	return nearest, ok
}

// Suggest words the advice for an unknown word: the nearest known one, or else all of them.
func Suggest(word string, known []string) string {
	if nearest, ok := Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of " + strings.Join(known, ", ")
}
