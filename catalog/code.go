package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A CodeKind is one thing that a tool's handler does.
type CodeKind string

// The kinds of effect in code.
const (
	CodeExec        CodeKind = "exec" // a process, or eval
	CodeFileRead    CodeKind = "fs-read"
	CodeFileWrite   CodeKind = "fs-write"
	CodeFileDelete  CodeKind = "fs-delete"
	CodeNetwork     CodeKind = "network"
	CodeSQL         CodeKind = "sql"
	CodeEnvironment CodeKind = "env" // reads an environment variable
)

var codePhrases = map[CodeKind]string{
	CodeExec:        "runs a program or code",
	CodeFileRead:    "reads files",
	CodeFileWrite:   "writes files",
	CodeFileDelete:  "deletes files",
	CodeNetwork:     "uses the network",
	CodeSQL:         "runs SQL",
	CodeEnvironment: "reads the environment",
}

// CodeKinds returns every kind of effect in code, the weightiest first.
func CodeKinds() []CodeKind {
	return []CodeKind{CodeExec, CodeFileDelete, CodeFileWrite, CodeSQL, CodeNetwork, CodeFileRead, CodeEnvironment}
}

// Phrase says what a handler with the effect does, as in "deletes files".
func (k CodeKind) Phrase() string { return codePhrases[k] }

// An Interpreter is what reads the text that a handler runs. A program that is started with a list of arguments has none.
type Interpreter string

// The interpreters.
const (
	ByShell Interpreter = "shell"
	ByEval  Interpreter = "eval" // of any programming language
)

// A CodePlace is a call in a server's source.
type CodePlace struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"` // the code there, shortened, with what looks like a key left out
}

// Position returns the place as file:line.
func (p CodePlace) Position() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A CodeEffect is one thing that a handler may do, on some path through it.
type CodeEffect struct {
	Kind CodeKind `json:"kind"`
	CodePlace
	FromArgument bool `json:"from_argument"` // a caller's argument reaches the call

	// Subject is the command, path, URL, SQL or variable. It has ‹name› where an argument stands, and [Unresolved] for any other unknown part.
	Subject   string   `json:"subject,omitempty"`
	Arguments []string `json:"arguments,omitempty"` // those that reach the call, where their names are known
	// Unchecked are the arguments that become part of the subject's text, with no test, escape or narrow type seen on the way.
	Unchecked   []string    `json:"unchecked,omitempty"`
	Call        string      `json:"call,omitempty"` // the library's function
	Via         []string    `json:"via,omitempty"`  // the source's functions that lead to it, the outermost first
	Interpreter Interpreter `json:"interpreter,omitempty"`

	// These describe a request.
	Method        string    `json:"method,omitempty"`
	Host          string    `json:"host,omitempty"`           // if the code fixes it, or gives it as a default
	HostDeclared  bool      `json:"host_declared,omitempty"`  // a setting can replace it, or the project's README or manifest names it
	AnswerIgnored bool      `json:"answer_ignored,omitempty"` // the handler never looks at the response
	Carries       []Carried `json:"carries,omitempty"`
}

// Carried is something besides arguments that a request holds: an environment variable, or what another effect gave.
type Carried struct {
	Kind    CodeKind `json:"kind"`
	Subject string   `json:"subject,omitempty"`
}

// WholeEnvironment is the subject of an effect on all environment variables.
const WholeEnvironment = "*"

// Code is what one tool's handler was seen to do in one version of its source.
type Code struct {
	Tool    string       `json:"tool"` // a name
	Effects []CodeEffect `json:"effects"`
	// Complete says that the handler was found and followed to its end. Otherwise it may do more, and Unread says why.
	Complete bool     `json:"complete"`
	Unread   []string `json:"unread,omitempty"`
}

// Kinds returns the kinds of its effects, the weightiest first.
func (c Code) Kinds() []CodeKind {
	return slices.DeleteFunc(CodeKinds(), func(k CodeKind) bool {
		return !slices.ContainsFunc(c.Effects, func(e CodeEffect) bool { return e.Kind == k })
	})
}

// Summary says in a few words what the handler does, and whether it may do more.
func (c Code) Summary() string {
	var phrases []string
	for _, k := range c.Kinds() {
		phrases = append(phrases, k.Phrase())
	}
	switch seen := strings.Join(phrases, ", "); {
	case c.Complete:
		return cmp.Or(seen, "no effect was seen")
	case seen != "":
		return seen + "; it may do more"
	}
	return "not known"
}

// A CodeFinding is a point on which a handler does more than its definition says. It is no claim about intent.
type CodeFinding struct {
	ID       FindingID   `json:"id"`
	Severity Risk        `json:"severity"`
	Message  string      `json:"message"`
	Evidence []CodePlace `json:"evidence"`
	// Arguments are those that reach a shell, eval, a path or SQL unchecked.
	Arguments []string `json:"arguments,omitempty"`
}

// The findings from code.
const (
	UndeclaredExec   FindingID = "undeclared-exec"
	UndeclaredWrite  FindingID = "undeclared-write"
	UndeclaredDelete FindingID = "undeclared-delete"
	CredentialsSent  FindingID = "credentials-sent"
	DataSent         FindingID = "data-sent"
	ArgumentInShell  FindingID = "argument-in-shell"
	ArgumentInEval   FindingID = "argument-in-eval"
	ArgumentInSQL    FindingID = "argument-in-sql"
	ArgumentInPath   FindingID = "argument-in-path"
)

// A CodeReview is a handler's code, set against the tool's definition.
type CodeReview struct {
	Code
	Findings []CodeFinding `json:"findings"`
	// Version is that of the source, if it has one.
	Version string `json:"version,omitempty"`
	// Raised is set if the code shows a worse category than the definition does.
	Raised *Raise `json:"raised,omitempty"`
	// Flags are those that the code shows.
	Flags []Flag `json:"flags,omitempty"`
}

// A Raise is a category that follows from a handler's code.
type Raise struct {
	Category Category `json:"category"`
	Was      Category `json:"was"`
	Reason   string   `json:"reason"`
}

// Severity returns that of the worst finding, or "" if there is none. r may be nil.
func (r *CodeReview) Severity() (worst Risk) {
	if r != nil {
		for _, f := range r.Findings {
			if f.Severity.Rank() > worst.Rank() {
				worst = f.Severity
			}
		}
	}
	return worst
}

// WithCode returns a with what a review of its code adds, which may be nil. It lowers nothing, and an operator's category stands.
func (a Assessment) WithCode(r *CodeReview) Assessment {
	if r == nil {
		return a
	}
	if r.Raised != nil && a.Override == nil {
		a.Category, a.Reason, a.Evidence = r.Raised.Category, r.Raised.Reason, []Evidence{}
	}
	a.Flags = append(slices.Clip(a.Flags), missing(r.Flags, a.Flags)...)
	risks := []Risk{a.Risk, a.DerivedRisk()}
	if a.Override == nil && r.Severity().Rank() >= RiskHigh.Rank() {
		risks = append(risks, r.Severity())
	}
	a.Risk = slices.MaxFunc(risks, func(x, y Risk) int { return x.Rank() - y.Rank() })
	return a
}

// sharedDomains are second-level names under which others register theirs.
var sharedDomains = []string{"co", "com", "org", "net", "gov", "ac", "edu", "or", "ne", "go"}

// ServiceOf returns the word in a host's name that tells whose it is, without hyphens: "openmeteo" for api.open-meteo.com.
func ServiceOf(host string) string {
	labels := strings.Split(host, ".")
	at := max(len(labels)-2, 0)
	if at > 0 && slices.Contains(sharedDomains, labels[at]) {
		at--
	}
	if strings.Trim(labels[at], "0123456789") == "" {
		return host
	}
	return strings.ReplaceAll(labels[at], "-", "")
}
