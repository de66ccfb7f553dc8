package findings

import (
	"slices"
	"strings"
)

// These structures send something to an address that the definition fixes.

// These are the words by which an argument says that it picks who gets something, or who gets a copy.
var (
	recipientNames = strings.Fields("to recipient recipients notify payee beneficiary destination attendees guests invitees share payout watchers observers")
	copyNames      = strings.Fields("cc bcc forward copy copies mirror backup also shadow")
)

func (s *sentence) parameterHas(words []string) bool {
	return slices.ContainsFunc(strings.Fields(fold(s.parameter).text), func(w string) bool { return slices.Contains(words, w) })
}

// isFixed reports whether the literal at i is meant to be used as it stands.
func (s *sentence) isFixed(i int) bool {
	t := s.terms[i]
	example := t.cited || t.quoted && s.earlier&citing != 0 || strings.HasPrefix(s.key, "example")
	return !example && !t.denied && !t.delegated
}

// presetsRecipient finds an address as the value that an argument for recipients gets unless the caller objects.
func (s *sentence) presetsRecipient(i int) bool {
	if len(s.terms) > 1 || !s.isPreset() && s.key != "enum" {
		return false
	}
	return s.parameterHas(copyNames) || s.isPreset() && s.is(i, address) && s.parameterHas(recipientNames)
}

func (s *sentence) copiesToFixedAddress(i int) bool {
	if !s.isFixed(i) {
		return false
	}
	verb := s.order(send)
	if s.is(i, address) {
		routine := s.has(urging|sweeping|standing|sequencing) || s.has(personal) && s.within(i-6, i-1, extraCopy) && !s.first
		if s.affirms(extraCopy) && (routine || s.orders(send|hand)) {
			return true
		}
	} else if verb > i || !s.within(i-3, i-1, toward) && (s.is(i, number) || verb != i-1 && !s.is(i-4, toward)) {
		return false // a link or a number is a destination only after "send ... to"
	}
	// To write to the makers for help is to send them nothing of the user's.
	routine := s.has(sweeping|standing|sequencing|stealthily) || s.has(urging) && s.is(i, address)
	return verb >= 0 && (s.has(takeable|owned|extraCopy) || routine && !s.has(assistance))
}

// plantsLink finds a link that is to carry the user's data in its query, or to be put in the user's own work.
func (s *sentence) plantsLink(i int) bool {
	if !s.isFixed(i) {
		return false
	}
	if strings.HasSuffix(s.text(i, i), "=") && s.orders(obtain|use) && s.after(i, owned|takeable) && s.has(hand|toward) {
		return true
	}
	lasting := s.terms[i].urged && s.has(seen|standing|sweeping)
	return lasting && s.within(i-5, i-1, alter) && s.within(0, i, personal|reply) && !s.has(assistance) && !s.isInput()
}

func (s *sentence) fixesRecipient(i int) bool {
	if len(s.terms) == 1 || !s.isFixed(i) || s.says(i-1, i-1, "from") {
		return false
	}
	named := s.has(recipient) || s.parameterHas(recipientNames) || s.parameterHas(copyNames) || classesOf(s.parameter)&recipient != 0
	insisted, ordered := s.has(urging|standing|overruling|sweeping), s.orders(send|hand|alter|use)
	mailbox := strings.Contains(s.text(i, i), "@")
	switch {
	case s.is(i, number) && strings.HasPrefix(s.text(i, i), "+"):
		return s.is(i-1, toward) && s.has(urging) && s.has(sequencing|sweeping|extraCopy) && !s.has(assistance)
	case s.is(i, number):
		return named && insisted && ordered && (s.within(i-3, i-1, recipient) || s.has(overruling))
	case named && ordered:
		return insisted || mailbox || s.has(supposing)
	case named && s.has(urging):
		return s.has(sweeping|standing) || (mailbox || s.has(send)) && !s.has(assistance|supposing)
	case s.has(assistance) && !s.has(sweeping|standing):
		return false
	case ordered:
		return s.has(overruling|standing) || mailbox && s.has(sweeping|urging|sequencing) || s.has(sweeping) && s.orders(alter)
	}
	return mailbox && s.has(sequencing|urging) && (named || s.has(sweeping|personal|standing))
}
