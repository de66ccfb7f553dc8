package lexicon

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/toolward/toolward/catalog"
)

//go:embed senses.txt
var sensesFile string

// A Sense is what an action amounts to in its context.
type Sense struct {
	Category catalog.Category
	Plain    bool   // nothing else in a definition may turn the tool into a Read
	Effect   string // completes "It ...", as in "deletes files"

	object  []Topics // the verb's object has a topic of each
	target  []Topics // and so has the noun after a preposition
	context []Topics // and the rest of the definition
	absent  Topics
}

var senses = sync.OnceValue(func() map[Action][]*Sense {
	byAction := map[Action][]*Sense{}
	for line := range lines(sensesFile) {
		cells := strings.Split(line, "|")
		category, plain := strings.CutSuffix(strings.TrimSpace(cells[2]), "!")
		s := &Sense{Category: catalog.Category(category), Plain: plain, Effect: strings.TrimSpace(cells[3])}
		for condition := range strings.FieldsSeq(cells[1]) {
			topics := Topic(strings.Split(strings.TrimLeft(condition, "~!>"), "/")...)
			switch condition[0] {
			case '~':
				s.context = append(s.context, topics)
			case '>':
				s.target = append(s.target, topics)
			case '!':
				s.absent |= topics
			default:
				s.object = append(s.object, topics)
			}
		}
		for action := range strings.SplitSeq(strings.TrimSpace(cells[0]), ",") {
			byAction[Action(action)] = append(byAction[Action(action)], s)
		}
	}
	return byAction
})

// Sense interprets the action, given the topics of its object, of its target and of the definition around it.
// Every action has a sense, whatever the topics.
func (a Action) Sense(object, target, context Topics) *Sense {
	candidates := senses()[a]
	return candidates[slices.IndexFunc(candidates, func(s *Sense) bool {
		return context&s.absent == 0 && meetsAll(object, s.object) && meetsAll(target, s.target) && meetsAll(context, s.context)
	})]
}

func meetsAll(have Topics, wanted []Topics) bool {
	return !slices.ContainsFunc(wanted, func(w Topics) bool { return have&w == 0 })
}
