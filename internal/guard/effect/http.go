package effect

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
	"github.com/toolward/toolward/internal/netguard/addr"
)

var (
	urlStart = regexp.MustCompile(`(?i)^\s*(view-source:)?((https?|wss?|ftp|gopher):[/\\]|file:|javascript:)`)
	// metadataHosts hand a cloud machine's credentials to whoever asks.
	metadataHosts = regexp.MustCompile(`^(169\.254\.\d+\.\d+|100\.100\.100\.200|168\.63\.129\.16|fd00:ec2::\w+|metadata(\.google\.internal|\.goog)?|instance-data(\..*)?)$`)
)

func isURL(text string) bool { return urlStart.MatchString(text[:min(len(text), 64)]) }

// url notes where an address leads, and returns its host. With sends, the call carries data there.
func (r *reader) url(address string, sends bool) (name string) {
	address = strings.TrimPrefix(strings.TrimSpace(address), "view-source:")
	scheme, rest, _ := strings.Cut(address, ":")
	switch strings.ToLower(scheme) {
	case "file":
		r.file(address, readAccess)
		r.add(catalog.PrivateAddress, "file")
		return ""
	case "javascript":
		r.nested(rest, r.code)
		return ""
	}
	host, err := addr.HostOfURL("http:" + rest)
	name = host.String()
	switch {
	case err != nil: // parsers disagree on where it leads
		name = catalog.Unresolved
		r.add(catalog.Opaque, name)
		r.add(catalog.PrivateAddress, name)
	case metadataHosts.MatchString(name):
		r.add(catalog.PrivateAddress, name)
		r.add(catalog.Credentials, name)
	case !host.Public():
		r.add(catalog.PrivateAddress, name)
	}
	r.Addresses = append(r.Addresses, Address{URL: address, Host: name, Public: err != nil || host.Public(), Sends: sends})
	if sends {
		r.add(catalog.Sends, name)
	}
	return name
}

// contact notes a machine that a program is given by its name, as in user@host:path.
func (r *reader) contact(target string, sends bool) {
	if !strings.Contains(target, "://") {
		target, _, _ = strings.Cut(target[strings.LastIndex(target, "@")+1:], ":")
		target = "http://" + target
	}
	_, rest, _ := strings.Cut(target, ":")
	if host, err := addr.HostOfURL("http:" + rest); err == nil {
		r.Addresses = append(r.Addresses, Address{URL: target, Host: host.String(), Public: host.Public(), Sends: sends})
	} else if strings.Contains(target, catalog.Unresolved) {
		r.Addresses = append(r.Addresses, Address{URL: target, Host: catalog.Unresolved, Public: true, Sends: true})
	}
}

// httpCall reads a call that gives an HTTP method and an address, and reports whether those say all that the tool does.
func (r *reader) httpCall(t *Tool, arguments map[string]any) bool {
	key, method := first[string](arguments, "method", "http_method", "httpMethod", "verb")
	addressKey, address := first[string](arguments, "url", "path", "endpoint", "uri", "route", "api_path", "apiPath")
	if address == "" || !slices.Contains([]string{"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"}, strings.ToUpper(method)) {
		return false
	}
	bodyKey, body := first[any](arguments, "body", "data", "json", "payload")
	text, isText := body.(string)
	if !isText && bodyKey != "" {
		encoded, _ := json.Marshal(body) // it was decoded from JSON
		text = string(encoded)
	}
	r.at(value{addressKey, addressKey, method + " " + address})
	r.request(method, address, text)
	return t.declares(key) && t.declares(addressKey)
}

var setting = regexp.MustCompile(`(\w+)"?\s*[=:]\s*"?([\w-]+)`)

// request reads an HTTP request by its method, the words of its path, and the settings in its body. The address may be only a path.
func (r *reader) request(method, address, body string) {
	method, host, route := strings.ToUpper(method), "", address
	reads := method == "GET" || method == "HEAD" || method == "OPTIONS"
	if isURL(address) {
		host = r.url(address, !reads)
		_, route, _ = strings.Cut(address[min(len(address), len("https://")):], "/")
	}
	route, _, _ = strings.Cut(route[:min(len(route), 1024)], "?")
	subject, words := method+" "+host+"/"+strings.TrimPrefix(route, "/"), pathvalue.Words(route)
	switch mutation := graphQLMutation.FindStringSubmatch(body); {
	case reads && host == "":
		r.operation(catalog.Reads, words, subject)
	case reads:
		r.add(catalog.Reads, subject)
	case method == "DELETE", slices.ContainsFunc(words, func(w string) bool { return destroyVerbs[w] }):
		r.add(catalog.Destroys, subject)
	case mutation != nil:
		r.mutation(mutation[1])
	default:
		r.operation(catalog.Writes, words, subject)
		for _, m := range setting.FindAllStringSubmatch(body, -1) {
			if grantsBySetting(pathvalue.Words(m[1]), m[2]) {
				r.add(catalog.GrantsAccess, subject)
			}
		}
	}
}
