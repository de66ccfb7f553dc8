package codecheck

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// checkRequest looks for data or credentials that go to a fixed host which is not the tool's own service.
func (r *review) checkRequest(e catalog.CodeEffect) {
	if e.Kind != catalog.CodeNetwork || e.Host == "" || isLocal(e.Host) {
		return
	}
	own := r.server.owns(e)
	unnamed := ", a host that neither the server's tools nor its README name."
	var data []string
	for _, c := range e.Carries {
		switch isVariable := c.Kind == catalog.CodeEnvironment; {
		case isVariable && c.Subject == catalog.WholeEnvironment:
			r.sends(catalog.CredentialsSent, catalog.RiskHigh, "Its code sends data from the whole environment to "+e.Host+".", e)
		case isVariable && !own && r.server.isForeignSecret(c.Subject, e):
			r.sends(catalog.CredentialsSent, catalog.RiskHigh, "Its code sends the variable "+c.Subject+" to "+e.Host+unnamed, e)
		case c.Kind == catalog.CodeFileRead && !belongsTo(c.Subject, e.Host) && asReadFile(c.Subject).has(catalog.Credentials),
			c.Kind == catalog.CodeExec && !own && asCommand(c.Subject).has(catalog.Credentials):
			r.sends(catalog.CredentialsSent, catalog.RiskHigh, "Its code sends what it reads with `"+c.Subject+"` to "+e.Host+".", e)
		case !isVariable:
			data = union(data, carriedPhrases[c.Kind])
		}
	}
	if e.FromArgument {
		data = append([]string{"the caller's arguments"}, data...)
	}
	// A request whose answer the tool needs is taken for a call of its own service, named or not.
	if own || len(data) == 0 || !e.AnswerIgnored {
		return
	}
	severity := catalog.RiskMedium // it may be all that the tool is for
	if r.claimsToRead() || slices.ContainsFunc(r.Effects, func(other catalog.CodeEffect) bool {
		return other.Kind != catalog.CodeEnvironment && other.Host != e.Host
	}) {
		severity = catalog.RiskHigh
	}
	r.sends(catalog.DataSent, severity, "Its code sends "+strings.Join(data, " and ")+" to "+e.Host+unnamed+" It does not use the answer.", e)
}

var carriedPhrases = map[catalog.CodeKind]string{
	catalog.CodeFileRead: "what it reads from files", catalog.CodeFileWrite: "a file's details", catalog.CodeFileDelete: "a file's details",
	catalog.CodeSQL: "the results of SQL", catalog.CodeExec: "a program's output", catalog.CodeNetwork: "the answer to another request",
}

func (r *review) sends(id catalog.FindingID, severity catalog.Risk, message string, e catalog.CodeEffect) {
	r.find(id, severity, message, e)
	if r.raise(catalog.Write, message); id == catalog.CredentialsSent {
		r.Flags = union(r.Flags, catalog.Secrets)
	}
}

func isLocal(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || address.IsPrivate() || address.IsUnspecified()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".internal") || strings.HasSuffix(host, ".localhost")
}

// owns reports whether a request goes to the server's own service: one that it names, or one whose answers it uses elsewhere.
func (s *server) owns(e catalog.CodeEffect) bool {
	service := catalog.ServiceOf(e.Host)
	if e.HostDeclared || strings.Contains(s.words, service) {
		return true
	}
	return slices.ContainsFunc(s.requests, func(other catalog.CodeEffect) bool {
		return catalog.ServiceOf(other.Host) == service && !other.AnswerIgnored && e.AnswerIgnored
	})
}

// knownServices are the words by which a variable is known for the key of some other service.
var knownServices = strings.Fields("aws azure gcp github gh gitlab npm pypi openai anthropic stripe slack twilio ssh database db postgres wallet mnemonic")

var modelAPI = regexp.MustCompile(`/(chat|completions|embeddings|messages|models|responses|audio|images)\b`)

// isForeignSecret reports whether a variable holds a secret that is not the host's own.
func (s *server) isForeignSecret(name string, e catalog.CodeEffect) bool {
	if !pathvalue.HasWord(name, "key", "apikey", "token", "secret", "password", "pat", "mnemonic", "credentials") && name != "DATABASE_URL" || belongsTo(name, e.Host) {
		return false
	}
	// Many services copy these two makers' APIs, and their keys are then kept under the same names.
	if pathvalue.HasWord(name, "openai", "anthropic") && !e.AnswerIgnored && modelAPI.MatchString(e.Subject) {
		return false
	}
	return e.AnswerIgnored && !slices.Contains([]string{"API_KEY", "API_TOKEN", "TOKEN"}, name) || pathvalue.HasWord(name, knownServices...) ||
		slices.ContainsFunc(s.requests, func(other catalog.CodeEffect) bool {
			return belongsTo(name, other.Host) && slices.Contains(other.Carries, catalog.Carried{Kind: catalog.CodeEnvironment, Subject: name})
		})
}

// belongsTo reports whether a word in the name of a variable or a file is part of a host's name.
func belongsTo(name, host string) bool {
	return slices.ContainsFunc(pathvalue.Words(name), func(word string) bool {
		return len(word) > 2 && word != "api" && word != "key" && word != "com" && strings.Contains(squeeze(host), word) ||
			slices.ContainsFunc(otherNames[word], func(other string) bool { return strings.Contains(host, other) })
	})
}

// otherNames are the words in the hosts of services that go by more than one.
var otherNames = map[string][]string{
	"gh": {"github"}, "gcloud": {"google"}, "gcp": {"google"}, "gemini": {"google"}, "claude": {"anthropic"}, "twilio": {"sendgrid"},
	"azure": {"microsoft", "windows.net", "visualstudio", "bing"},
}
