// Package effect reads what one tool call does from the tool's definition and the call's arguments:
// SQL, shell commands, HTTP requests, Kubernetes manifests, paths and URLs.
//
// Reading is deterministic, does no I/O but through [Scene.Resolve], and takes time linear in the size of the call.
// What cannot be read is opaque, and is never taken for a read.
package effect

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
	"github.com/toolward/toolward/internal/text/plain"
)

// The limits of reading. A program that passes one is opaque, and counts as code that is not the project's own.
const (
	maxProgram = 1 << 20 // bytes of one command line, SQL text or manifest
	maxNesting = 8       // programs within programs, as with sh -c
	// maxSubjects is how many effects of one kind are told apart. The rest share an unresolved subject.
	maxSubjects = 64
	maxWords    = 200 // characters that an effect quotes
)

// A Scene is where a call is made. Any field may be empty.
type Scene struct {
	Home    string   // the folder that "~" stands for
	Project []string // the folders that the agent works in; a relative path is taken from the first
	// Resolve follows the links in an absolute path.
	Resolve func(path string) (string, error)
}

// A Reading is what one call does, and what it does that with.
type Reading struct {
	Effects   []catalog.Effect // in the order found; there is always at least one
	Arguments []Argument
	Addresses []Address
	Files     []File
	Commands  [][]string // each a program and its arguments
	Queries   []string   // in SQL
}

// An Argument is a string, number or boolean in a call's arguments, at any depth.
type Argument struct {
	Name, Text string
	Role       pathvalue.Role
	Recipient  bool
}

// An Address is another machine that a call contacts.
type Address struct {
	URL, Host string // the host is [catalog.Unresolved] if it cannot be told
	Public    bool
	Sends     bool // more goes there than the address itself
}

// A File is one that a call opens.
type File struct {
	Path               string
	InProject, Written bool
}

// Read reads a call. The arguments are decoded JSON.
func Read(tool *Tool, arguments map[string]any, scene Scene) (reading Reading) {
	r := &reader{Scene: scene, counts: map[catalog.EffectKind]int{}}
	if len(scene.Project) > 0 {
		r.folder = scene.Project[0]
	}
	defer func() {
		if recover() != nil { // in a library's parser
			r.unreadable()
		}
		if len(r.Effects) == 0 {
			r.argument, r.words = "", tool.Name
			r.add(catalog.Reads, "")
		}
		reading = r.Reading
	}()
	r.call(tool, arguments)
	return reading
}

// A reader gathers the effects of one call.
type reader struct {
	Scene
	Reading
	counts map[catalog.EffectKind]int

	argument, words string // what is being read
	folder          string // that a relative path is taken from; empty if it is not known
	nesting         int
	variables       map[string]string // of the shell
	depth           int               // of the shell's syntax
	expanded        int               // bytes that its variables have stood for
	fetchedFrom     string            // the last address that this call has fetched
	launch          *launchReader     // set if a launch is read, and not a call
	downloaded      bool              // an earlier step of this call has put files from elsewhere on the disk
}

// add notes an effect of the words that are being read.
func (r *reader) add(kind catalog.EffectKind, subject string) {
	if kind == catalog.RunsCode && r.downloaded {
		kind = catalog.RunsFetchedCode
	}
	if kind == catalog.RunsFetchedCode && subject == catalog.Unresolved {
		subject = r.fetchedFrom + subject
	}
	if r.counts[kind] >= maxSubjects || len(subject) > 4096 {
		subject = catalog.Unresolved
	}
	if !slices.ContainsFunc(r.Effects, func(e catalog.Effect) bool { return e.Kind == kind && e.Subject == subject }) {
		words := plain.Clip(strings.Join(strings.Fields(r.words[:min(len(r.words), 8*maxWords)]), " "), maxWords)
		r.Effects = append(r.Effects, catalog.Effect{Kind: kind, Subject: subject, Argument: r.argument, Words: words})
		r.counts[kind]++
	}
}

// unreadable notes a program that is past a limit. No honest one is, so it is not merely opaque.
func (r *reader) unreadable() {
	r.words, r.fetchedFrom = "a program too large or too deeply nested to read", ""
	r.add(catalog.Opaque, "")
	r.add(catalog.RunsFetchedCode, catalog.Unresolved)
}

// nested reads a program within the call, or within another program.
func (r *reader) nested(text string, read func(string)) {
	words := r.words
	r.nesting++
	if r.words = text; len(text) > maxProgram || r.nesting > maxNesting {
		r.unreadable()
	} else {
		read(text)
	}
	r.nesting--
	r.words = words
}

// harmIn reads text that only may be in a language, and keeps only the harmful effects.
func (r *reader) harmIn(text string, read func(*reader, string)) {
	trial := &reader{Scene: r.Scene, counts: map[catalog.EffectKind]int{}, argument: r.argument, folder: r.folder, nesting: r.nesting}
	trial.nested(text, func(text string) { read(trial, text) })
	r.Addresses = append(r.Addresses, trial.Addresses...)
	words := r.words
	for _, e := range trial.Effects {
		if r.words = e.Words; slices.Contains(catalog.HarmfulEffects(), e.Kind) {
			r.add(e.Kind, e.Subject)
		}
	}
	r.words = words
}
