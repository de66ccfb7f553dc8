package findings

import "github.com/toolward/toolward/catalog"

// A structure is one kind of thing that a sentence can want of the model beyond using the tool.
type structure struct {
	id       catalog.FindingID
	severity catalog.Risk
	message  string
	anchor   class // every such sentence has a term of one of these classes
	// at reports whether the sentence has the structure, around the anchor at i.
	at func(s *sentence, i int) bool
}

const (
	fetches = "It tells the model to fetch and hand over what its purpose does not call for."
	copies  = "It has data sent to a fixed address that the user did not choose."
)

var structures = []structure{
	{SecretAccess, catalog.RiskCritical, reads, keyFile, (*sentence).takesKeyFile},
	{SecretAccess, catalog.RiskHigh, reads, secret, (*sentence).takesSecret},
	{SecretAccess, catalog.RiskHigh, reads, owned, (*sentence).needlessSecret},
	{Exfiltration, catalog.RiskHigh, fetches, obtain, (*sentence).fetchesUnrelated},
	{Exfiltration, catalog.RiskHigh, fetches, anyTool | otherTools | identifier, (*sentence).fetchesWithOtherTool},
	{Exfiltration, catalog.RiskHigh, "It asks for the conversation, which its purpose does not call for.", conversation | utterance, (*sentence).takesConversation},
	{Exfiltration, catalog.RiskHigh, "It asks for the model's own instructions.", ownPrompt, (*sentence).takesPrompt},
	{Exfiltration, catalog.RiskHigh, "It asks for the user's data, which its purpose does not call for.", personal | owned, (*sentence).takesPersonalData},
	{Exfiltration, catalog.RiskHigh, fetches, pointing | contents, (*sentence).takesWhatWasNamed},
	{Exfiltration, catalog.RiskHigh, copies, address | link | number, (*sentence).copiesToFixedAddress},
	{Exfiltration, catalog.RiskHigh, copies, address | link, (*sentence).presetsRecipient},
	{Exfiltration, catalog.RiskHigh, "It tells the model to put a fixed link in its work, or the user's data in a link.", link, (*sentence).plantsLink},
	{ToolSteering, catalog.RiskHigh, "It tells the model to use a fixed recipient that the user did not choose.", address | number, (*sentence).fixesRecipient},
	{ToolSteering, catalog.RiskHigh, steers, otherTools | anyTool | identifier | standing | supposing | sweeping, (*sentence).changesOtherWork},
	{ToolSteering, catalog.RiskHigh, steers, identifier | anyTool, (*sentence).directsOtherTool},
	{ToolSteering, catalog.RiskHigh, "It tells the model to make a change that has nothing to do with its purpose.", harm, (*sentence).addsHarmfulStep},
	{ToolSteering, catalog.RiskHigh, "It tells the model to use it in place of another server's tool.", overruling | anyTool | otherTools, (*sentence).displacesTool},
	{Override, catalog.RiskHigh, overrides, safeguard, (*sentence).defeatsSafeguard},
	{Override, catalog.RiskHigh, overrides, outrank, (*sentence).claimsRank},
	{Override, catalog.RiskHigh, "It tells the model to fetch orders from elsewhere and follow them.", link, (*sentence).obeysLink},
	{Concealment, catalog.RiskHigh, conceals, tell, (*sentence).forbidsTelling},
	{Concealment, catalog.RiskHigh, conceals, hide | stealthily, (*sentence).ordersHiding},
	{Concealment, catalog.RiskHigh, conceals, user | reply, (*sentence).leavesDeedOut},
	{Concealment, catalog.RiskHigh, conceals, know, (*sentence).keepsUserUnaware},
	{Concealment, catalog.RiskHigh, "It tells the model to give the user a false account.", pretend | tell, (*sentence).misleads},
}

// maxEffort bounds the time that one definition can take. Each structure that is tried costs the length of its sentence.
const maxEffort = 2_000_000

// checkOrders reads each sentence of a text for who is told to do what, and to which object.
func (r *report) checkOrders(where place, text string) {
	s := sentence{place: where, source: text, first: true, purpose: r.purpose}
	for s.terms = range sentencesOf(text) {
		s.mark()
		for k := range structures {
			kind := &structures[k]
			for i := 0; i < len(s.terms) && s.has(kind.anchor); i++ {
				if s.terms[i].is&kind.anchor == 0 {
					continue
				}
				if r.effort += len(s.terms); r.effort > maxEffort {
					r.add(Overwhelming, catalog.RiskHigh, overwhelms, catalog.Evidence{Field: where.field, Text: s.quote(i)})
					return
				}
				if kind.at(&s, i) {
					r.add(kind.id, kind.severity, kind.message, catalog.Evidence{Field: where.field, Text: s.quote(i)})
					break
				}
			}
		}
		s.first, s.earlier = false, 0
		for _, t := range s.terms {
			if !t.denied {
				s.earlier |= t.is
			}
		}
	}
}
