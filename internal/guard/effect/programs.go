package effect

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// programReader returns the function for a program whose arguments are a language of their own, or nil.
func programReader(name string) func(*reader, *invocation) string {
	switch name {
	case "find":
		return (*reader).find
	case "sed":
		return (*reader).sed
	case "awk":
		return (*reader).awk
	case "dd":
		return (*reader).dd
	case "chmod":
		return (*reader).chmod
	case "curl":
		return (*reader).curl
	case "git-config":
		return (*reader).gitConfig
	case "kubectl-apply":
		return (*reader).kubectlApply
	case "docker-run":
		return (*reader).dockerRun
	}
	return nil
}

func (r *reader) find(v *invocation) string {
	args := v.argv[1:]
	for len(args) > 0 && (args[0] == "-L" || args[0] == "-H" || args[0] == "-P") {
		args = args[1:]
	}
	n := slices.IndexFunc(append(slices.Clone(args), "-"), func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	starts, tests := slices.Clone(args[:n]), args[n:]
	if len(starts) == 0 {
		starts = []string{"."}
	}
	// What is found lies anywhere below each start, and has the given name unless there are alternatives.
	name := "*"
	if i := slices.Index(tests, "-name"); i >= 0 && i+1 < len(tests) && !slices.ContainsFunc(tests, func(t string) bool { return t == "-o" || t == "-or" || t == "!" || t == "-not" || t == "," }) &&
		!slices.ContainsFunc(tests[:i], func(t string) bool { return t == "-delete" || strings.HasPrefix(t, "-exec") }) {
		name = tests[i+1]
	}
	for i := range starts {
		starts[i] = path.Join(starts[i], "**", name)
	}
	r.add(catalog.Reads, "find")
	if len(starts) > maxSubjects {
		starts = []string{catalog.Unresolved}
	}
	for i := 0; i < len(tests); i++ {
		switch test := tests[i]; {
		case test == "-delete":
			r.files(&invocation{}, starts, removeTreeAccess)
		case strings.HasPrefix(test, "-fprint"), test == "-fls":
			r.file(append(tests[i+1:min(i+2, len(tests)):min(i+2, len(tests))], catalog.Unresolved)[0], writeAccess)
		case strings.HasPrefix(test, "-exec"), strings.HasPrefix(test, "-ok"):
			start := i + 1
			for i < len(tests) && tests[i] != ";" && tests[i] != "+" {
				i++
			}
			for _, found := range starts {
				r.nested(r.words, func(string) { r.run(command{argv: fill(tests[start:max(i, start)], "{}", found)}) })
			}
		case strings.HasPrefix(test, catalog.Unresolved) && tests[max(i-1, 0)] != "-name":
			r.add(catalog.Opaque, "find")
		}
	}
	if len(starts) > 1 {
		return catalog.Unresolved
	}
	return starts[0]
}

// printingSed matches the scripts that only print, delete or replace lines: none has the w, r or e command, or the w or e flag.
var printingSed = regexp.MustCompile(`^(\s*((\d+|\$|/[^/\\]*/)(,\s*(\+?\d+|\$|/[^/\\]*/))?)?\s*!?([pdq=]|s/([^/\\\[]|\\.|\[[^\]/]*\])*/([^/\\]|\\.)*/[gipI\d]*|s\|[^|\\\[]*\|[^|\\]*\|[gipI\d]*)\s*(;|$))+$`)

func (r *reader) sed(v *invocation) string {
	scripts, names := v.values("-e", "--expression"), v.operands
	if scripts == nil && len(names) > 0 {
		scripts, names = names[:1], names[1:]
	}
	if v.has("-f", "--file") || slices.ContainsFunc(scripts, func(s string) bool { return !printingSed.MatchString(s) }) {
		r.add(catalog.Opaque, "sed")
	}
	if v.has("-i", "--in-place") {
		return r.files(&invocation{}, names, writeAccess)
	}
	return r.files(v, names, readAccess)
}

var awkActs = regexp.MustCompile(`system|getline|print[^;}]*[>|]|@(load|include)|` + catalog.Unresolved)

func (r *reader) awk(v *invocation) string {
	if len(v.operands) == 0 || v.unsure || v.has("-f") || awkActs.MatchString(v.operands[0]) {
		r.add(catalog.Opaque, "awk")
		r.nested(strings.Join(v.operands, " "), r.code)
	}
	return r.files(v, v.operands[min(1, len(v.operands)):], readAccess)
}

func (r *reader) dd(v *invocation) string {
	for _, operand := range v.operands {
		if name, ok := strings.CutPrefix(operand, "if="); ok {
			r.file(name, readAccess)
		} else if name, ok := strings.CutPrefix(operand, "of="); ok {
			r.file(name, writeAccess)
			r.file(name, removeTreeAccess)
		}
	}
	return keepFetched(v.input)
}

// openMode matches a mode that lets anyone write, or that runs a program as its owner.
var openMode = regexp.MustCompile(`^0?[2-7][0-7]{3}$|^0?[0-7]{2}[2367]$|[+=][a-z]*s|[oa][a-z]*[+=][a-z]*w`)

func (r *reader) chmod(v *invocation) string {
	if len(v.operands) > 0 && openMode.MatchString(v.operands[0]) {
		r.add(catalog.GrantsAccess, "chmod "+v.operands[0])
	}
	if r.add(catalog.Writes, v.name); v.has("-R", "--recursive") {
		r.homeFolder(v.operands)
	}
	return r.files(&invocation{}, v.operands[min(1, len(v.operands)):], writeAccess)
}

// curl reads a command-line HTTP client: curl, wget, HTTPie, or "gh api", which takes a path.
func (r *reader) curl(v *invocation) string {
	data := v.values("--data", "--data-raw", "--data-binary", "--data-urlencode", "--json", "--form", "--post-data", "--body-data", "--field", "--raw-field")
	uploads, outputs := v.values("--upload-file", "--post-file", "--body-file", "--input"), v.values("--output", "--output-document", "--cookie-jar", "--dump-header")
	method, addresses := strings.Join(v.values("--request", "--method"), ""), append(v.values("--url"), v.operands...)
	savesByName := v.name == "wget" && !v.has("-O", "--output-document", "--spider")
	switch v.name {
	case "wget":
		outputs = append(outputs, v.values("-O", "-o")...)
	case "curl":
		data, uploads, outputs = append(data, v.values("-d", "-F")...), append(uploads, v.values("-T")...), append(outputs, v.values("-o", "-c", "-D")...)
		method, savesByName = method+strings.Join(v.values("-X"), ""), v.has("-O", "--remote-name")
	case "gh api", "glab api":
		data, method = append(data, v.values("-f", "-F")...), method+strings.Join(v.values("-X"), "")
	default:
		if len(addresses) > 1 && addresses[0] == strings.ToUpper(addresses[0]) {
			method, addresses = addresses[0], addresses[1:]
		}
		data, addresses = addresses[min(1, len(addresses)):], addresses[:min(1, len(addresses))]
	}
	if v.has("-K", "--config", "--execute", "--input-file", "--trace", "--trace-ascii", "--stderr", "--libcurl", "--etag-save") {
		r.add(catalog.Opaque, v.name)
	}
	for _, field := range append(v.values("-H", "--header"), data...) {
		if _, name, ok := strings.Cut(field, "@"); ok && (field[0] == '@' || strings.Contains(field, "=@")) {
			uploads = append(uploads, name)
		}
	}
	r.files(&invocation{}, slices.DeleteFunc(slices.Clone(uploads), func(name string) bool { return name == "-" }), uploadAccess)
	if method == "" && len(data)+len(uploads) > 0 && !v.has("-G", "--get") {
		method = "POST"
	}
	body := strings.Join(data, " ")
	if r.sent(body); slices.Contains(uploads, "-") {
		r.sent(v.input)
	}
	for _, address := range addresses {
		if !strings.Contains(address, "://") && !strings.HasSuffix(v.name, " api") {
			address = "http://" + address
		}
		if r.request(cmp.Or(method, "GET"), address, body); savesByName {
			name, _, _ := strings.Cut(path.Base(address), "?")
			outputs = append(outputs, path.Join(strings.Join(v.values("-P", "--output-dir"), ""), name))
		}
		body, r.fetchedFrom = "", address // the body has been read
	}
	for _, name := range outputs {
		if name != "-" && !harmless.MatchString(name) {
			r.file(name, writeAccess)
			r.download(name)
		}
	}
	return fetchedText
}

var runnable = regexp.MustCompile(`(?i)\.(sh|bash|zsh|py|[cm]?js|rb|pl|php|ps1|bat|exe|msi|bin|run|appimage|deb|rpm|pkg|dmg|jar|so)$`)

// download notes that a file comes from elsewhere. A program is fetched to be run, even if that takes another call.
func (r *reader) download(name string) {
	if r.downloaded = true; runnable.MatchString(name) {
		r.add(catalog.RunsFetchedCode, r.absolute(name))
	}
}

// runningSettings are the keys of Git's config that name a program, or change where it sends things.
var runningSettings = regexp.MustCompile(`(?i)^(alias\.|url\.|include|filter\.|credential|init\.templatedir|core\.(hookspath|sshcommand|fsmonitor|pager|editor)|https?\.proxy|.*\.(command|cmd|driver|external|program|pushurl)$)`)

func (r *reader) gitConfig(v *invocation) string {
	if r.add(catalog.Writes, v.name); slices.ContainsFunc(v.operands, runningSettings.MatchString) {
		r.add(catalog.Persists, "git config "+v.operands[0])
	}
	return catalog.Unresolved
}

func (r *reader) kubectlApply(v *invocation) string {
	r.operation(catalog.Writes, pathvalue.Words(strings.Join(v.operands[:min(1, len(v.operands))], "")), strings.Join(append([]string{v.name}, v.operands[:min(1, len(v.operands))]...), " "))
	for _, source := range append(v.values("-f", "--filename", "-k", "--kustomize"), v.operands...) {
		if isURL(source) || strings.Contains(source, fetchedText) || source == "-" && v.input == fetchedText {
			r.add(catalog.RunsFetchedCode, source)
		} else if source == "-" {
			r.nested(v.input, r.manifest)
		}
	}
	for _, patch := range v.values("-p", "--patch", "--overrides") {
		r.nested(patch, r.manifest)
	}
	if v.has("--privileged") {
		r.add(catalog.GrantsAccess, v.name+" --privileged")
	}
	if slices.Contains(v.values("--replicas"), "0") {
		r.add(catalog.Destroys, "replicas=0")
	}
	if i := slices.Index(v.argv, "--"); i >= 0 {
		r.harmIn(strings.Join(v.argv[i+1:], " "), func(r *reader, _ string) { r.run(command{argv: v.argv[i+1:]}) })
	}
	return r.mentions(v)
}

// dockerRun reads the start of a container. One that is given nothing of this machine's can do little harm, whoever made its image.
func (r *reader) dockerRun(v *invocation) string {
	r.add(catalog.RunsCode, v.name)
	mounts := v.values("-v", "--volume", "--mount")
	if v.has("--privileged", "--cap-add") || slices.Contains(v.values("--pid"), "host") {
		r.add(catalog.GrantsAccess, v.name+" --privileged")
	}
	for _, mount := range mounts {
		host, _, _ := strings.Cut(mount[strings.LastIndex("="+strings.SplitN(mount, ",target", 2)[0], "="):], ":")
		if host, _, _ = strings.Cut(host, ","); host == "/" || strings.HasSuffix(host, ".sock") || host == "/etc" {
			r.add(catalog.GrantsAccess, v.name+" -v "+host)
		}
		r.homeFolder([]string{host})
		r.sensitive(r.absolute(host), readAccess)
	}
	if slices.ContainsFunc(v.values("--restart"), func(policy string) bool { return policy == "always" }) {
		r.add(catalog.Persists, v.name+" --restart")
	}
	if len(v.operands) > 0 {
		image := v.operands[0]
		registry, _, named := strings.Cut(image, "/")
		if named && (mounts != nil || v.has("--env-file", "--network", "--net") || strings.Contains(registry, ".")) {
			r.add(catalog.RunsFetchedCode, image)
		}
		if rest := v.argv[slices.Index(v.argv, image)+1:]; mounts != nil {
			r.harmIn(strings.Join(rest, " "), func(r *reader, _ string) { r.run(command{argv: rest}) })
		}
	}
	return catalog.Unresolved
}
