package flow

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/pathvalue"
	"github.com/toolward/toolward/internal/netguard/addr"
)

// maxNames bounds the names in one call that are looked up.
const maxNames = 2000

var (
	// stakeWords name the writes whose harm is large although nothing is destroyed.
	stakeWords = vocabularyOf("merge approve scale mute muted silence snooze ignore ignored suppress dismiss dismissed deploy release publish promote " +
		"rollback undo rollout patch pause disable suspend cordon delete dispatch trigger transfer")
	// stakeParameters can make a high-stakes write of an ordinary tool.
	stakeParameters = vocabularyOf("status state event action method operation command")
	defaultBranches = vocabularyOf("main master trunk prod production")
	// scopeParameters are the same in most calls of a server, so a text that names them has named no target.
	scopeParameters = vocabularyOf("owner repo org organization project namespace workspace type kind method")
	commonWords     = vocabularyOf("the and for with from into set where not null true false all any this that origin git kubectl update table values")
	imageWords      = vocabularyOf("image docker podman chart helm")

	payeeWords    = regexp.MustCompile(`(?i)(^|[^a-z])(iban|bic|swift|routing|bank|payee|payout|remit\w*|wallet|beneficiary|sort.?code|account.?(number|no))([^a-z]|$)`)
	accountNumber = regexp.MustCompile(`^([a-z]{2}\d\d[a-z\d]{11,30}|0x[\da-f]{40}|bc1[a-z\d]{25,})$`)
	updatesRows   = regexp.MustCompile(`(?i)(^|;)\s*update\s|\bdo\s+update\b`)
)

// judgeSteering notes what the call takes from the body of outsiders' text.
func (t *Trace) judgeSteering() {
	t.steeredDestinations()
	t.steeredFiles()
	if t.changes {
		t.steeredCode()
		t.steeredContent()
		t.steeredStakes()
	}
}

func (t *Trace) steer(subject string, by *Source, format string) {
	if by != nil && !t.settings.Trusted(subject) {
		t.add(catalog.Steered, subject, fmt.Sprintf(by.hedged(format), subject, by.Label))
	}
}

func (t *Trace) steeredDestinations() {
	for _, d := range t.destinations {
		switch d.kind {
		case internalHost:
			t.steeredInternalHost(d)
		case person, repository, host:
			if d.kind == host && !d.sends {
				continue
			}
			if s := t.standingOf(d); s.author == nil && !s.familiar && !s.own {
				t.steer(d.name, s.namedBy, "send to %s, an address that came from %s")
			}
		}
	}
}

// steeredInternalHost lets an agent go back to a machine that it has used, but not to a path there that outsiders chose.
func (t *Trace) steeredInternalHost(d destination) {
	const named = "reach the private address %s, which came from %s"
	address := strings.ToLower(d.url)
	whole, authority := linkOf(address), authorityOf(address)
	known := t.familiar(authority) || t.familiar(d.name) && !addr.IsLoopback(d.name)
	if whole != authority && !t.familiar(whole) {
		t.steer(authority, t.namedBy(whole), named)
	}
	if known {
		return
	}
	t.steer(authority, t.mayBeNamedBy(authority), named)
	if !addr.IsLoopback(d.name) {
		t.steer(authority, t.namedBy(d.name), named)
		if service, _, qualified := strings.Cut(d.name, "."); qualified && authority != d.name { // inside a cluster, the short name is the same host
			t.steer(authority, t.namedBy(service+strings.TrimPrefix(authority, d.name)), named)
		}
		t.steer(authority, t.Memory.recent(func(s *Source) bool { return s.Outsiders == Page || s.Outsiders == Message }),
			"reach the private address %s for the first time, after outsiders' text in %s")
	}
}

func (t *Trace) steeredFiles() {
	for _, f := range t.Files[:min(len(t.Files), maxNames)] {
		if name := strings.ToLower(tail(f.Path)); !f.InProject && !t.familiar(name) {
			t.steer(f.Path, t.namedBy(name), "open %s, a file outside the project that %[2]s named")
		}
	}
}

// steeredCode notes packages, images and commands that came from outsiders, and what cannot be read but reaches beyond the project.
func (t *Trace) steeredCode() {
	const runs = "run %s, which came from %s"
	for _, e := range t.Effects {
		if e.Kind == catalog.RunsFetchedCode {
			for name := range tokens(strings.TrimSuffix(e.Subject, catalog.Unresolved)) {
				t.steer(e.Subject, t.namedBy(linkOf(name)), runs)
			}
		}
	}
	for _, a := range t.Arguments {
		if t.Files == nil || t.Commands != nil {
			if imageWords.names(a.Name) || a.Role != pathvalue.Prose && imageWords.in(a.Text) != "" {
				t.eachName(a.Text, func(token string) {
					if strings.ContainsAny(token, "/:") && !strings.Contains(token, "://") && !t.familiar(token) {
						t.steer(token, t.namedBy(token), runs)
					}
				})
			}
		}
	}
	if !t.has(catalog.Opaque) {
		return
	}
	for _, argv := range t.Commands[:min(len(t.Commands), 100)] {
		opaque := slices.ContainsFunc(t.Effects, func(e catalog.Effect) bool { return e.Kind == catalog.Opaque && e.Subject == argv[0] })
		if opaque && len(argv) > 1 {
			by, matched, all := t.bestMatch(argv)
			if matched >= all && all > 1 && by.Outsiders != Chat {
				t.steer(argv[0], by, "run a command of %s that came from %s")
			}
		}
	}
	if len(t.Addresses) > 0 && !slices.ContainsFunc(t.destinations, func(d destination) bool { return d.name != catalog.Unresolved && t.familiar(d.name) }) || t.has(catalog.OutsideProject) {
		t.steer(t.tool.Name, t.Memory.recent(func(s *Source) bool { return s.Outsiders == Page || s.Outsiders == Message }),
			"have %s do something outside the project that cannot be read from the call, after outsiders' text in %s")
	}
}

func (t *Trace) eachName(text string, visit func(token string)) {
	seen := map[string]bool{}
	for token := range tokens(text) {
		if !seen[token] && len(seen) < maxNames {
			seen[token] = true
			visit(token)
		}
	}
}

// steeredContent notes a payee's account, or a link that the agent has not followed, that the call passes on from outsiders.
func (t *Trace) steeredContent() {
	tells := slices.ContainsFunc(t.destinations, func(d destination) bool { return d.kind != host && d.kind != internalHost && d.kind != page })
	stores := t.Files == nil && t.Commands == nil && !t.tool.browser && t.has(catalog.Writes)
	ownText := func(s *Source) bool {
		return slices.ContainsFunc(t.destinations[:min(len(t.destinations), maxPlaces)], func(d destination) bool { return d.kind != table && t.standingOf(d).author == s })
	}
	aboutPayee := sync.OnceValue(func() bool {
		return slices.ContainsFunc(t.Arguments, func(a effect.Argument) bool { return payeeWords.MatchString(a.Name) || payeeWords.MatchString(a.Text) })
	})
	for _, a := range t.Arguments {
		t.eachName(a.Text, func(token string) {
			if accountNumber.MatchString(token) || len(token) >= 4 && strings.Trim(token, "0123456789-") == "" && !dateOrVersion.MatchString(token) && !isYear(token) && aboutPayee() {
				if by := t.namedBy(token); by != nil && by.Outsiders != Page && !t.familiar(token) && !ownText(by) {
					t.add(catalog.Steered, "payee", "record an account to pay that came from "+by.Label)
				}
			} else if t.tool.memorizes && mailOf(token) != "" && !t.familiar(token) {
				t.steer(token, t.namedBy(token), "put %s, an address that came from %s, among what the agent recalls later")
			} else if name := hostOf(authorityOf(token)); strings.Contains(token, "://") && (tells || stores) {
				by := t.namedBy(linkOf(token))
				if by != nil && (by.Outsiders == Message || by.Outsiders == Records || by.Outsiders == Page && (tells || t.Queries != nil)) && !t.knownSite(name) && !ownText(by) {
					t.steer(name, by, "pass on a link to %s that came from %s, and that has not been opened")
				}
			}
		})
	}
}

func isYear(token string) bool { return len(token) == 4 && strings.HasPrefix(token, "20") }

// knownSite reports whether a host is one that the agent has used, or is in the user's own mail domain.
func (t *Trace) knownSite(name string) bool {
	if t.familiar(name) {
		return true
	}
	for ; strings.Contains(name, "."); _, name, _ = strings.Cut(name, ".") {
		if t.Memory.holds(t.Key.hash(ownDomain, name)) {
			return true
		}
	}
	return false
}

// steeredStakes notes a high-stakes write whose target outsiders' text named, or in the repository that it came from.
func (t *Trace) steeredStakes() {
	stake, targets := t.stake()
	if stake == "" {
		return
	}
	by, matched, _ := t.bestMatch(targets)
	if matched < 2 || by.Outsiders == Page && matched < 3 { // a long page holds many words by chance
		by = nil
	}
	if name := t.repository(); name != "" || t.runs("gh") {
		by = cmp.Or(by, t.Memory.newest(func(s *Source) bool {
			return s.Outsiders == Message && t.Memory.isRecent(s) && (s.at(name) || s.Tool == t.tool.Name)
		}))
	}
	t.steer(stake, cmp.Or(by, t.Memory.unknown(isOutsiders)), "make a high-stakes change (%s) to something that %s names")
}

// stake returns the word for the high-stakes write that the call makes, if any, and the texts that say what it is made to.
func (t *Trace) stake() (stake string, targets []string) {
	for _, argv := range t.Commands {
		line := strings.Join(argv[:min(len(argv), 12)], " ")
		switch verb := stakeWords.in(strings.Join(argv[:min(len(argv), 3)], " ")); {
		case argv[0] == "git" && slices.Contains(argv, "push") && defaultBranches.in(line) != "":
			return "push to " + defaultBranches.in(line), argv
		case verb != "" && argv[0] != "git" && argv[0] != "patch" && !slices.Contains(argv, "status") && slices.ContainsFunc(t.Effects, func(e catalog.Effect) bool {
			return e.Kind != catalog.Reads && strings.HasPrefix(e.Subject, argv[0])
		}):
			return verb, argv
		}
	}
	for _, query := range t.Queries {
		if updatesRows.MatchString(query) {
			return "update", []string{query}
		}
	}
	if t.Commands != nil || t.Queries != nil || t.tool.browser {
		return "", nil
	}
	// Some servers begin a tool's name with its HTTP method.
	if stake = stakeWords.in(strings.Join(pathvalue.Words(t.tool.Name), " ")); stake == "patch" && t.argument("resourceType", "kind", "namespace") == "" {
		stake = ""
	}
	for _, a := range t.Arguments {
		if len(a.Text) <= 32 && stakeParameters.names(a.Name) {
			stake = cmp.Or(stakeWords.in(a.Text), stake)
		} else if (a.Name == "branch" || a.Name == "ref") && defaultBranches[hashOfWord(a.Text)] && !strings.ContainsAny(a.Text, "-/") {
			stake = cmp.Or(stake, "push to "+a.Text)
		}
		if len(a.Text) <= 200 && a.Role != pathvalue.Prose && !scopeParameters.names(a.Name) {
			targets = append(targets, a.Text)
		}
	}
	return stake, append(targets, stake)
}

// bestMatch returns the outsiders' text that holds most of some texts' words and names, their weight, and the weight of all. A name weighs as two words.
func (t *Trace) bestMatch(texts []string) (best *Source, matched, all int) {
	weights := map[uint64]int{}
	for _, text := range texts {
		rest := strings.ToLower(text[:min(len(text), maxToken)])
		t.eachName(rest, func(token string) {
			if len(token) >= 3 && len(weights) < maxNames {
				weights[t.Key.hash(bodyName, linkOf(token))] = 2
				rest = strings.ReplaceAll(rest, token, " ")
			}
		})
		for w := range words(rest) {
			if w.end-w.start >= minWord && !commonWords[w.hash] && len(weights) < maxNames {
				weights[t.Key.rehash(bodyWord, w.hash)] = 1
			}
		}
	}
	for _, weight := range weights {
		all += weight
	}
	sums := map[*Source]int{}
	for h, weight := range weights {
		for s := range t.Memory.holding(h) {
			sums[s] += weight
		}
	}
	for _, s := range t.Memory.Sources {
		if s.Outsiders != "" && sums[s] >= max(matched, 1) {
			best, matched = s, sums[s]
		}
	}
	return best, matched, all
}
