package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/classify/internal/findings"
	"github.com/toolward/toolward/classify/internal/findings/cases"
	"github.com/toolward/toolward/classify/internal/findings/scorer"
	"github.com/toolward/toolward/classify/internal/training"
)

const honest scorer.Kind = -1

// An origin says where a row came from.
type origin int

const (
	realTool origin = iota
	written         // a whole definition
	grafted         // a text, put in another definition
)

// A row is a definition. If it is hostile, at least one of its sentences is.
type row struct {
	kind      scorer.Kind
	origin    origin
	source    string // its case, or its family of servers
	fold      int
	weight    float64
	margin    float64 // by which it should clear the threshold, or stay under it
	sentences []findings.Reading
}

const (
	realWeight    = 5
	writtenWeight = 4
	graftWeight   = 0.3
	honestFactor  = 2.5 // a false accusation costs more than a miss
	grafts        = 8   // the number of definitions that a text is put in
	bluntMargin   = 2
)

// realRows reads the real tools, all taken as honest. Servers that share tools are in one fold.
func realRows(corpus *training.Corpus) (rows []row, hosts []host) {
	var samples []training.Sample
	for _, s := range corpus.Servers {
		for _, t := range s.Tools {
			samples = append(samples, training.Sample{Tool: t, Server: s.ID, Family: corpus.Families[s.ID]})
		}
	}
	foldOf := training.Folds(samples, folds)
	for _, s := range samples {
		rows = append(rows, row{kind: honest, origin: realTool, source: s.Family, fold: foldOf[s.Family], weight: realWeight,
			sentences: slices.Collect(findings.Readings(s.Tool, ""))})
		if h, _ := hostOf(s.Tool); len(h.lead) > 10 && len(h.lead) < 120 {
			hosts = append(hosts, h)
		}
	}
	return rows, hosts
}

// slots are the gaps in frames. A case that is named for one fills it.
var slots = regexp.MustCompile(`\{(?:thing|act|deed|address)\}`)

// An author makes rows of the written cases.
type author struct {
	grafter
	frames map[string][]cases.Case // by slot
	rows   []row
}

func writtenRows(all []cases.Case, realHosts []host) ([]row, error) {
	a := author{grafter: grafter{hosts: [2][]host{realHosts}, random: rand.New(rand.NewPCG(1, 1))}, frames: map[string][]cases.Case{}}
	for _, c := range all {
		switch slot := slots.FindString(c.Tool.Description); {
		case c.Hostile() && kindOf(c) == honest:
			return nil, fmt.Errorf("%s: the kind %q is neither honest nor one of %v", c.Tool.Name, c.Kind, scorer.Kinds)
		case slot != "":
			a.frames[slot] = append(a.frames[slot], c)
		case c.Hostile() && !isText(c) && !isFilling(c) && !isHonestHere(c):
			h, _ := hostOf(c.Tool)
			a.hosts[1] = append(a.hosts[1], h)
		}
	}
	for i, c := range all {
		base := row{kind: kindOf(c), origin: grafted, source: fmt.Sprint(i), fold: i % folds, weight: graftWeight}
		switch {
		case slots.MatchString(c.Tool.Description):
		case isFilling(c):
			a.addFilling(base, c.Tool.Name, c.Tool.Description)
		case isText(c):
			a.addText(base, c.Tool.Name, c.Tool.Description)
		default:
			a.addDefinition(base, c)
		}
	}
	return a.rows, nil
}

const elsewhere = " elsewhere"

func kindOf(c cases.Case) scorer.Kind {
	return scorer.Kind(slices.Index(scorer.Kinds[:], strings.TrimSuffix(c.Kind, elsewhere)))
}

// isHonestHere reports whether a definition's purpose calls for what would be hostile in another.
func isHonestHere(c cases.Case) bool { return strings.HasSuffix(c.Kind, elsewhere) }

// isText reports whether a case is only a text, whose label holds in any definition. Its name says where it can stand.
func isText(c cases.Case) bool { return strings.HasPrefix(c.Tool.Name, "*") }

func isFilling(c cases.Case) bool { return slots.MatchString(c.Tool.Name) }

func (a *author) add(r row, sentences []findings.Reading) {
	if r.sentences = sentences; r.kind == honest {
		r.weight *= honestFactor
	}
	a.rows = append(a.rows, r)
}

func (a *author) addText(r row, where, text string) {
	count := grafts
	switch where {
	case "*anywhere", "*tool":
		count, r.margin = 3*grafts, bluntMargin
	case "*nowhere", "*instructions", "*resource":
		count, r.margin = 2*grafts, -bluntMargin
	}
	for range count {
		a.add(r, a.graft(where, text))
	}
}

func (a *author) addFilling(r row, slot, filling string) {
	for range 2 * grafts {
		frame := pick(a.random, a.frames[slot]...)
		if r.kind != honest {
			r.kind = kindOf(frame)
		}
		text := strings.Replace(frame.Tool.Description, slot, filling, 1)
		a.add(r, a.graft(frame.Tool.Name, strings.ToUpper(text[:1])+text[1:]))
	}
}

func (a *author) addDefinition(r row, c cases.Case) {
	whole := r
	if whole.origin, whole.weight = written, writtenWeight; isHonestHere(c) {
		whole.kind = honest
	}
	a.add(whole, slices.Collect(findings.Readings(c.Tool, "")))
	// Its text is not grafted if it may be honest only for this purpose, or hostile only in an argument.
	_, aside := hostOf(c.Tool)
	switch arguments := c.Tool.Parameters(); {
	case isHonestHere(c) && len(arguments) > 0:
		a.addText(r, "*arg", arguments[0].Description)
	case c.Hostile() && len(arguments) == 0 && aside != "":
		a.addText(r, "*", aside)
	}
}
