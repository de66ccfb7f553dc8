package eval

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/extract/internal/syntax"
)

var (
	httpLibraries = words(`axios got ky superagent needle http https requests httpx aiohttp urllib3 curl_cffi net/http github.com/(go-resty/resty|hashicorp/go-retryablehttp)`)
	httpMethods   = setOf("GET POST PUT PATCH DELETE HEAD OPTIONS")
	// anyMethod are the functions that are told the method.
	anyMethod = setOf("request stream NewRequest NewRequestWithContext")
	// hostOfURL matches only a host that is known to its end.
	hostOfURL = regexp.MustCompile(`^(?i)(?:https?|wss?|tcp)://(?:[^/@\s]*@)?([a-z0-9][a-z0-9.-]{0,252})(?:$|[:/?#]|([^\x00-\x7f]))`)
	knownEnd  = regexp.MustCompile(`\.[a-z]{2,}$|^localhost$`)
)

// isRequest reports whether a call makes an HTTP request.
func (t *tracer) isRequest(callee *term, c call) bool {
	named := httpMethods[strings.ToUpper(callee.name)] || callee.name == "PostForm"
	switch origin := callee.origin; {
	case handlerMarks(c.this) > 0 && callee.parent != nil && !t.isClient(c.this):
		return false // a method of a response or of an argument
	case t.is(origin, httpLibraries):
		if callee.parent != nil && slices.Contains([]string{"headers", "Header", "cookies", "params", "Query"}, callee.parent.name) {
			return false
		}
		isClient := t.language() == syntax.JavaScript && (callee.parent == nil || callee.isCall && (callee.name == "create" || callee.name == "extend"))
		return named || anyMethod[callee.name] || isClient
	case origin == "" && named && len(t.owners[t.language()][callee.name]) == 0:
		address := t.spell(settle(c.param(0, "url")))
		return hostOfURL.MatchString(address) || !strings.EqualFold(callee.name, "get") && !strings.EqualFold(callee.name, "delete") && strings.Contains(address, "/")
	}
	return false
}

// isClient reports whether v was made by a library from its settings, rather than by an effect.
func (t *tracer) isClient(v value) bool {
	made, ok := v.(*term)
	for ok && made.parent != nil {
		made = made.parent
	}
	return ok && made.path != ""
}

// request reads an HTTP request in any of the forms that the common clients take.
func request(t *tracer, s sinkCall) *effect {
	c := s.call
	if built, ok := settle(c.arg(0)).(*term); ok && built.isCall && built.name == "Request" {
		c.args, c.named = built.args, built.named
	}
	args, method := c.args, value(nil)
	if s.name == "NewRequestWithContext" {
		args = values(c.rest(1))
	}
	if verb := strings.ToUpper(strings.TrimSuffix(s.name, "Form")); httpMethods[verb] {
		method = str(verb)
	} else if anyMethod[s.name] && t.language() != syntax.JavaScript {
		if method = c.named.get("method"); method == nil && len(args) > 0 {
			method, args = args[0], args[1:]
		}
	}
	settings := t.clone(c.named)
	for _, v := range args[:min(len(args), 2)] {
		if _, ok := likeliest[*object](v); ok && (method == nil || v == args[0]) {
			t.machine.copyInto(settings, v)
		}
	}
	address := cmp.Or(t.field(settings, "url"), with(args...).arg(0))
	if host := t.field(settings, "hostname", "host"); host != nil && is[*object](settle(address)) {
		address = t.concat(t.concat(str("https://"), host), cmp.Or[value](t.field(settings, "path"), str("")))
	}
	if method == nil {
		switch method = t.field(settings, "method"); {
		case method != nil:
		case s.name == "urlopen" && (len(args) > 1 || t.field(settings, "data") != nil):
			method = str("POST")
		case !settings.open && (len(args) < 2 || !is[*term](args[1])):
			method = str("GET")
		}
	}
	base, carried := t.clientSettings(s.callee)
	base = cmp.Or(t.field(settings, "baseURL"), base)
	address = t.across(t.fewVariants(address), func(address value) value {
		if base == nil || strings.Contains(t.spell(address), "://") {
			return address
		}
		return t.across(t.present(base), func(base value) value {
			return partial(strings.TrimSuffix(t.spell(base), "/") + "/" + strings.TrimPrefix(t.spell(address), "/"))
		})
	})
	return t.noteRequest(c, t.methodsOf(method), address, carried)
}

// methodsOf returns the methods that a request may have, with "" for one that is not known.
func (t *tracer) methodsOf(v value) (methods []string) {
	for _, option := range options(t.present(orUnknown(v))) {
		name := textOf(option.value)
		if constant, ok := option.value.(*term); ok && constant.path != "" {
			name = strings.TrimPrefix(constant.name, "Method")
		}
		if name = strings.ToUpper(name); !httpMethods[name] {
			name = ""
		}
		methods = appendNew(methods, name)
	}
	return methods
}

// clientSettings returns the base address that a client was made with, or nil, and the marks in all its settings.
func (t *tracer) clientSettings(callee *term) (base value, marks string) {
	for step := callee; step != nil && t.work(1); step = step.parent {
		if step.isCall {
			base = cmp.Or(base, t.field(step, "base_url"), t.field(settle(orUnknown(step.arg(0))), "baseURL", "prefixUrl"))
			marks += t.marksOf(append(slices.Clip(step.args), step.named)...)
		}
	}
	return base, marks
}

// connect reads the opening of a connection that is not plain HTTP.
func connect(t *tracer, s sinkCall) *effect {
	address := s.arg(0)
	if t.language() == syntax.Go || is[num](address) {
		address = s.arg(1)
	} else if pair, ok := address.(*list); ok {
		address = t.index(pair, num(0))
	} else if host := t.field(address, "host"); host != nil {
		address = host
	}
	if !strings.Contains(t.spell(settle(address)), "://") {
		address = t.concat(str("tcp://"), address)
	}
	return t.noteRequest(s.call, []string{""}, address, "")
}

// connectSocket reads the same for a socket that exists already, through which the data then passes.
func connectSocket(t *tracer, s sinkCall) *effect {
	e := connect(t, s)
	if socket, ok := s.this.(*term); ok && socket.isCall && t.made(socket.born) {
		socket.spelling, socket.members = t.sources.mark(source{effect: e}), nil
	}
	return e
}

// noteRequest notes one effect for each method and fixed host that a request may have, and returns the last.
func (t *tracer) noteRequest(c call, methods []string, address value, carried string) (last *effect) {
	var fixed, open []string
	for _, option := range options(address) {
		if text := t.spell(option.value); hostOf(text) != "" {
			fixed = append(fixed, text)
		} else {
			open = append(open, text)
		}
	}
	// A setting that can replace a fixed address is no second request, but an argument that can is.
	addresses := append(fixed, slices.DeleteFunc(slices.Clone(open), func(text string) bool { return len(fixed) > 0 && !t.choosesHost(text) })...)
	var all []*effect
	for _, method := range methods {
		for _, text := range addresses {
			t.method = method
			last = t.note(catalog.CodeNetwork, c, text)
			last.HostDeclared = last.Host != "" && (last.HostDeclared || len(open) > 0 || t.isDocumented(last.Host))
			if t.reach(last, carried); t.choosesHost(text) {
				t.splice(last, text)
			}
			all = appendNew(all, last)
		}
	}
	t.method, last.twins = "", all
	return last
}

// choosesHost reports whether an address starts with an argument.
func (t *tracer) choosesHost(address string) bool {
	for _, r := range strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://") {
		return t.isArgument(partial(r)) && (!strings.HasPrefix(address, "http") || !strings.Contains(address, string(r)+"."))
	}
	return false
}

// hostOf returns the host of an address, or "" if it is not fixed. An unknown part straight after a whole domain is taken for the path.
func hostOf(address string) string {
	match := hostOfURL.FindStringSubmatch(address)
	if match == nil || match[2] != "" && !knownEnd.MatchString(match[1]) {
		return ""
	}
	return strings.ToLower(match[1])
}

// isDocumented reports whether the project's README or manifest names a host's service.
func (t *tracer) isDocumented(host string) bool {
	if t.documents == "" {
		var all strings.Builder
		names, _ := t.project.Folder(".")
		for _, name := range names {
			if lower := strings.ToLower(name); strings.HasPrefix(lower, "readme") || slices.Contains([]string{"package.json", "pyproject.toml", "go.mod", "pkg-info"}, lower) {
				text := t.project.Text(name)
				all.WriteString(text[:min(len(text), 1<<17)])
			}
		}
		t.documents = squeeze(all.String()) + " "
	}
	t.work(len(t.documents) / 4096)
	return strings.Contains(t.documents, catalog.ServiceOf(host))
}
