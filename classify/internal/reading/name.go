package reading

import "github.com/toolward/toolward/classify/internal/lexicon"

func (r *Reading) readName() {
	words := r.Name.Words
	verb := mainVerb(words, r.Stated)
	if last := len(words) - 1; verb < 0 && last >= 0 && words[last].Gerund {
		verb = last // as in "image_generator"
	}
	if verb < 0 {
		return
	}
	object := objectAfter(words, verb)
	if object < 0 {
		object = verb - 1 // as in "invoice_create"
	}
	r.Named = r.act(r.Name, verb, object)
	for i := verb + 2; i < len(words); i++ {
		if words[i-1].Role == lexicon.Conjunction && words[i].Action != "" && !words[i].Plural {
			r.Also = append(r.Also, r.act(r.Name, i, objectAfter(words, i)))
		}
	}
}

// mainVerb finds the word of an identifier that is most likely its verb, or -1.
// "list" is the verb of "list_updates" and not of "list_delete"; what the description states settles the rest.
func mainVerb(words []lexicon.Word, stated *Act) int {
	best, bestScore := -1, 0
	for i, w := range words {
		if w.Role == lexicon.Preposition && best >= 0 {
			break
		}
		if w.Action == "" || i > 0 && words[i-1].Role == lexicon.Preposition && w.Strength < lexicon.Firm {
			continue
		}
		if w.Gerund || w.Plural && w.Strength < lexicon.Firm && !w.Foreign {
			continue
		}
		score := 2 * int(w.Strength)
		switch {
		case i == 0 && w.Strength == lexicon.Firm:
			score += 3
		case i == 0, i == len(words)-1 && w.Strength == lexicon.Firm:
			score++
		}
		if stated != nil && stated.Verb.Action == w.Action {
			score += 2
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}
