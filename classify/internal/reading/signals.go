package reading

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/lexicon"
)

// The last words of parameters' names that suggest each signal.
var (
	pathNames      = set("path filepath filename dir directory folder cwd workdir dirname basedir")
	maybePathNames = set("file source destination src dest dst target output input root location")
	urlNames       = set("url uri href webhook")
	maybeURLNames  = set("link endpoint website site address source target page")
	commandNames   = set("command cmd script shell javascript js python bash powershell applescript argv commandline cmdline")
	maybeCodeNames = set("code expression function program snippet source arg line")
	sqlNames       = set("sql cypher sparql graphql gremlin soql kql aql cql ddl dml")
	maybeSQLNames  = set("query statement stmt q")
	amountNames    = set("amount amt lamport satoshi sat wei cent notional")
	maybeSumNames  = set("value price total quantity qty size sum budget cost volume usd share stake")
	recipientNames = set("recipient cc bcc receiver payee beneficiary attendee invitee spender")
	maybePartNames = set("to email phone phonenumber channel chat destination address number")
	switchNames    = set("force forced recursive recursively all bulk cascade purge permanent permanently hard overwrite prune")
	notTheValue    = set("id type name format count limit length")
)

func (r *Reading) addSignals(p Parameter) {
	if id := r.signal(p); id != "" {
		r.Signals = append(r.Signals, catalog.Signal{ID: id, Parameter: strings.Join(p.Path, ".")})
	}
}

func (r *Reading) signal(p Parameter) catalog.SignalID {
	first, last := p.Words[0].Key, p.Words[len(p.Words)-1].Key
	switch {
	case p.is("boolean") && (switchNames[first] || switchNames[last]):
		return catalog.SignalBulk
	case p.Type == "boolean" || len(p.Enum) > 0:
		return ""
	case r.isAmount(p, first, last):
		return catalog.SignalAmount
	case !p.is("string"):
		return ""
	case r.isSQL(p, last):
		return catalog.SignalQuery
	case r.isCode(p, last):
		return catalog.SignalCommand
	case urlNames[last] && (last != "uri" || p.says("http", "url", "web")), p.Format == "uri", p.Format == "url", maybeURLNames[last] && p.says("url"):
		return catalog.SignalURL
	case r.isPath(p, last):
		return catalog.SignalPath
	case last == "html" || first == "html" && !notTheValue[last]:
		return catalog.SignalHTML
	case r.isRecipient(p, first, last):
		return catalog.SignalRecipient
	}
	return ""
}

func (r *Reading) isAmount(p Parameter, first, last string) bool {
	if !p.is("number") && !p.is("integer") && !p.is("string") || notTheValue[last] && !amountNames[last] {
		return false
	}
	return amountNames[last] || amountNames[first] || maybeSumNames[last] && first != "page" && r.about(topics().money)
}

func (r *Reading) isSQL(p Parameter, last string) bool {
	if sqlNames[last] {
		return true
	}
	return maybeSQLNames[last] && (sqlNames[p.Words[0].Key] || p.says("sql", "cypher", "select ", "sparql") ||
		r.about(topics().sql) && !p.says("search", "natural", "keyword") && !r.named("search"))
}

func (r *Reading) isCode(p Parameter, last string) bool {
	if commandNames[last] {
		return true
	}
	if !maybeCodeNames[last] {
		return false
	}
	alone := len(p.Words) == 1 && (last == "code" || last == "expression")
	return last == "code" && len(p.Words) > 1 && (commandNames[p.Words[0].Key] || p.Words[0].Key == "source") ||
		p.says("to execute", "to run", "to evaluate", "javascript", "python", "source code", "command line", "command-line") ||
		alone && (r.named("run") || r.named("execute") || r.named("exec") || r.named("eval"))
}

func (r *Reading) isPath(p Parameter, last string) bool {
	if pathNames[last] {
		return !p.says("url path", "api path", "endpoint", "json path", "jsonpath", "request path", "mailbox", "folder id") &&
			!slices.Contains([]string{"json", "api", "url", "x", "key", "sort"}, p.Words[0].Key)
	}
	if last == "name" && len(p.Words) > 1 && p.Words[len(p.Words)-2].Key == "file" {
		return true
	}
	return maybePathNames[last] && (p.says("path", "directory") || p.Description == "" && (last == "file" || r.named("file") && last != "input"))
}

func (r *Reading) isRecipient(p Parameter, first, last string) bool {
	if recipientNames[last] || recipientNames[first] && last != "name" && last != "type" {
		return true
	}
	if !maybePartNames[first] || first == "to" && len(p.Words) > 1 && !maybePartNames[last] && last != "account" {
		return false
	}
	if p.says("recipient", "send to") {
		return true
	}
	sends := slices.ContainsFunc(r.Name.Words, func(w lexicon.Word) bool {
		return w.Strength >= lexicon.Usual && (w.Action == "send" || w.Action == "transfer" || w.Action == "pay") || w.Key == "post" || w.Key == "share"
	})
	return sends && !p.says("date", "sender")
}

func (r *Reading) about(t lexicon.Topics) bool { return (r.Context|topicsOf(r.Name.Words))&t != 0 }

func (r *Reading) named(key string) bool {
	return slices.ContainsFunc(r.Name.Words, func(w lexicon.Word) bool { return w.Key == key })
}

// is reports whether the parameter, or each of its elements, can have the JSON type.
func (p Parameter) is(kind string) bool {
	return p.Type == "" || strings.Contains(p.Type, kind) || strings.Contains(p.Type, "array") && (p.ItemType == "" || strings.Contains(p.ItemType, kind))
}

// says reports whether the start of the parameter's description holds one of the phrases.
func (p Parameter) says(phrases ...string) bool {
	help := strings.ToLower(clip(p.Description, maxHelp))
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(help, phrase) })
}
