package effect

import (
	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// picksKind reports whether the tool reads resources of whatever kind a call names, so that
// only a call that names Secrets touches credentials.
func (t *Tool) picksKind() bool {
	if t.Category != catalog.Read || t.named("secret secrets credential credentials key keys token tokens password vault env") {
		return false
	}
	for path := range t.parameters {
		if pathvalue.HasWord(path, "kind") || pathvalue.HasWord(path, "resource") && !pathvalue.HasWord(path, "group", "id", "name") {
			return true
		}
	}
	return false
}

// Has reports whether a flag holds for every call of the tool.
func (t *Tool) Has(f catalog.Flag) bool {
	return t.Assessment.Has(f) && (f != catalog.Secrets || !t.picksKind())
}
