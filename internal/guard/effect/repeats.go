package effect

import (
	"slices"

	"github.com/toolward/toolward/catalog"
)

// WithoutRepeats returns the effects that are worth wording. A leak's chain already says where its destination came from.
func WithoutRepeats(effects []catalog.Effect) []catalog.Effect {
	return slices.DeleteFunc(slices.Clone(effects), func(e catalog.Effect) bool {
		return e.Kind == catalog.Steered && slices.ContainsFunc(effects, func(leak catalog.Effect) bool { return leak.Kind == catalog.Leaks && leak.Subject == e.Subject })
	})
}
