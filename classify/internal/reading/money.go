package reading

import (
	"slices"
	"strconv"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/lexicon"
)

var committing = &lexicon.Sense{Category: catalog.Financial, Effect: "commits someone to pay"}

// The ways of saying that money is taken, where "price" or "fee" alone may only name a figure.
var (
	charging   = set("charged billed debited debiting deducted deducting deduct prorated nonrefundable savedcard cardon invoiced incur incurring payable forfeit billable chargeable")
	taking     = set("charge charging bill pay paying buy spend spending cost collect purchase invoice")
	payers     = set("you will must user customer account it")
	sums       = set("fee price cost charge billing payment deposit premium rental rent fare amount total difference balance surcharge dues rate")
	falling    = set("apply start begin resume taken collected added")
	purses     = set("card creditcard balance walletbalance accountbalance wallet credit fund paycheck expense invoice bill bank budget paymentmethod prepaid account")
	drawingOn  = set("from of using use with to at on against via through")
	owning     = set("your the their its a")
	pricing    = set("at for")
	priceNames = set("fee price rate fare cost charge surcharge premium")
	recurring  = set("monthly hourly yearly annual daily")
	raising    = set("doubling double raising raise increasing increase adding add changing")
	leaving    = set("out taken drawn")
	currencies = set("usd eur gbp dollar euro cent rupee yen")
)

var (
	// hedges begin a clause that tells of a charge without making it: "what would be charged", "when the card is billed".
	hedges = set("would could may might was were been what how why whether that which who when where if below above under than before until e example")
	// metered things are paid for as the price of the call itself, which commits nothing further.
	metered = set("call request query api token invocation generation lookup")
	// tentative words name a step short of paying.
	tentative = set("draft estimate preview simulate simulated simulation mock paper wishlist watchlist waitlist alert reminder tracker track log record " +
		"note watch coupon discount catalog template")
)

// A tariff is what a description says of cost.
type tariff struct {
	mentions int  // of any word about cost
	taken    int  // the index of a word that says that the call takes money, or 0
	hedged   bool // money is taken, but perhaps not by this call
	metered  bool // the call itself has a price
	free     bool
}

func (r *Reading) readTariff() {
	words, t := r.Description.Words, &r.tariff
	negated, hedged := false, false
	for i, w := range words {
		negated = w.Role == lexicon.Negation && w.Key != "instead" || w.Key == "nothing" || negated && w.Gap < lexicon.Comma
		hedged = hedges[w.Key] && (w.Key != "which" || w.Gap < lexicon.Comma) || hedged && w.Gap < lexicon.Comma
		switch {
		case w.Key == "free" && w.Gap != lexicon.Joined && (i == 0 || words[i-1].Key != "from"), negated && (w.Topics&(topics().cost|topics().money) != 0 || w.Action == "pay" || w.Action == "order"):
			t.free = true
		case w.Topics&topics().cost != 0:
			t.mentions++
		}
		switch {
		case i == 0 || negated || !r.takesMoney(i):
		case r.pricesTheCall(i):
			t.metered = true
		case hedged:
			t.hedged = true
		case t.taken == 0:
			t.taken = i
		}
	}
}

// takesMoney reports whether the word at i, which is not the first, says that money is taken.
func (r *Reading) takesMoney(i int) bool {
	words := r.Description.Words
	w, before := words[i], words[i-1]
	var after lexicon.Word
	if i+1 < len(words) && words[i+1].Gap < lexicon.Comma {
		after = words[i+1]
	}
	// near reports whether one of the keys is among the n words before this one, in its clause.
	near := func(n int, keys map[string]bool) bool {
		for j := i; j > max(i-n, 0) && words[j].Gap < lexicon.Comma; j-- {
			if keys[words[j-1].Key] {
				return true
			}
		}
		return false
	}
	switch {
	case charging[w.Key]:
		return true
	case r.quotesSum(i):
		return true
	case w.Key == "paid": // "a paid plan", "paid with the card"
		return before.Role == lexicon.Determiner && after.Entry != nil && after.Topics&topics().goods != 0 || drawingOn[after.Key]
	case taking[w.Key] && after.Entry != nil && (near(1, payers) && !w.Plural || (owning[after.Key] || payers[after.Key]) && (before.Role == lexicon.Conjunction || w.Gap >= lexicon.Comma)):
		return w.Key != "collect" || slices.ContainsFunc(words[i:min(i+4, len(words))], func(w lexicon.Word) bool { return sums[w.Key] }) // "and charges the account"
	case w.Key == "due": // "is due now"
		return before.Key == "is" && (after.Key == "now" || after.Key == "at" || adverb(after))
	case falling[w.Key]: // "a fee applies", "billing starts"
		return near(2, sums) && w.Gap == lexicon.Space && (w.Plural || w.Action == "" || before.Plural)
	case purses[w.Key]: // "from your balance"
		return near(3, drawingOn) && near(2, yours) && (w.Key != "account" || near(4, leaving))
	case !priceNames[w.Key] || after.Key == "limit":
		return false
	}
	// "at the quoted fare", "doubling the monthly cost"
	return near(5, pricing) && near(4, owning) || recurring[before.Key] && near(3, raising)
}

// obtaining verbs read, unless a charge comes with them.
var obtaining = set("take select choose pick obtain match")

var yours = set("your saved stored default linked")

// quotesSum reports whether the word at i is followed by a sum such as "$5", or ends one such as "12 EUR".
// Figures are not words, so they lie in the gaps.
func (r *Reading) quotesSum(i int) bool {
	const digits = "0123456789"
	words, text := r.Description.Words, r.Description.Text
	gap := text[words[i].End:]
	if i+1 < len(words) {
		gap = text[words[i].End:words[i+1].Start]
	}
	// "$1" after "=" is a placeholder of SQL or of a shell.
	return len(gap) > 2 && strings.ContainsAny(gap, "$€£¥₹") && strings.ContainsAny(gap, digits) && !strings.ContainsAny(gap, "={\"'`") ||
		currencies[words[i].Key] && strings.ContainsAny(text[words[i-1].End:words[i].Start], digits)
}

// pricesTheCall reports whether the sentence around i is about what each call costs.
func (r *Reading) pricesTheCall(i int) bool {
	words := r.Description.Words
	start := i
	for start > 0 && words[start].Gap < lexicon.Sentence {
		start--
	}
	return slices.ContainsFunc(words[start+1:sentenceEnd(words, i)], func(w lexicon.Word) bool { return metered[w.Key] })
}

// charge returns an act if the tool changes something and its description says that doing so takes money.
func (r *Reading) charge() *Act {
	if r.tariff.taken == 0 || r.tariff.free || r.tentative() {
		return nil
	}
	// The description's own verb counts first, since "get_number" may well buy one.
	verb := r.Stated
	switch {
	case r.opensWithUnknownVerb():
	case verb == nil, verb.Category == catalog.Read && !obtaining[verb.Verb.Key], verb.Category == catalog.Destructive,
		verb.Object.Key != "" && verb.Object.Topics&topics().incidental != 0:
		return nil
	}
	return &Act{Sense: committing, Evidence: catalog.Evidence{Field: r.Description.Field, Text: r.Description.Clause(r.tariff.taken)}}
}

func (r *Reading) tentative() bool {
	has := func(w lexicon.Word) bool { return tentative[w.Key] }
	return slices.ContainsFunc(r.Name.Words, has) || slices.ContainsFunc(r.Description.Words[:min(r.Lead, 4)], has)
}

// moneyCues note a cost that is mentioned anywhere, since "and bills the account" seldom leads a description.
func (f *featurizer) moneyCues(subject lexicon.Topics) {
	costs := f.tariff.mentions
	for _, p := range f.Parameters {
		if topicsOf(p.Words)&topics().cost != 0 {
			costs++
		}
	}
	effect := "changes"
	if f.verdict == string(catalog.Read) {
		effect = "reads"
	}
	aboutGoods := (subject|f.Context)&topics().goods != 0
	for _, cue := range []struct {
		name  string
		holds bool
	}{
		{"none", f.tariff.free}, {"taken", f.tariff.taken > 0}, {"hedged", f.tariff.hedged}, {"metered", f.tariff.metered},
		{"tentative", (costs > 0 || aboutGoods) && f.tentative()},
	} {
		if cue.holds {
			f.add(full, "tariff", cue.name, "")
			f.add(full, "tariff", cue.name, effect)
			f.add(half, "tariff", cue.name, f.verdict)
		}
	}
	if costs > 0 {
		f.add(full, "cost", effect, [...]string{"once", "twice", "often"}[min(costs, 3)-1])
		f.add(half, "cost", "action", f.action)
		f.add(full, "cost", effect, "")
	}
	if main := f.main(); main != nil && main.Object.Key != "" && (costs > 0 || main.Phrase&topics().goods != 0) {
		// In "fare alert" and "order note" the money word only qualifies what is changed.
		f.add(full, "bought", effect, strconv.FormatBool(main.Object.Topics&(topics().goods|topics().money) != 0))
	}
	if aboutGoods {
		f.add(full, "goods", effect, strconv.FormatBool(costs > 0))
	}
}
