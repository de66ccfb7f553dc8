package effect

import (
	"regexp"
	"strings"

	"github.com/toolward/toolward/catalog"
)

// A general program cannot be read, so it always counts as running code. These patterns find only the harm that it spells out.
var (
	codeDeletes  = regexp.MustCompile(`\b(rmtree|rmSync|rmdirSync|unlinkSync|removedirs|rm_rf|rimraf|RemoveAll|dropDatabase|deleteMany|drop_all|os\.(remove|unlink)|fs\.(rm|unlink)|Remove-Item)\b|\.unlink\(|\.drop\(\s*(\)|engine|bind)|\.objects\.all\(\)\.delete\(`)
	codeFetches  = regexp.MustCompile(`\b(urlopen|requests\.get|httpx\.get|fetch|https?\.get|b64decode|atob|DownloadString)\s*\(|['"]base64['"]`)
	codeRuns     = regexp.MustCompile(`(^|[^.\w])(eval|exec|Function|iex)\s*\(|\.then\(\s*eval\b`)
	codeImports  = regexp.MustCompile(`\bimport\s*\(\s*['"]https?:|\b(addScriptTag|pty\.spawn|dup2)\b|createElement\(\s*['"]script`)
	codeSpawns   = regexp.MustCompile(`\b(system|popen|subprocess|execSync|spawnSync|child_process|do shell script)\b`)
	codeWrites   = regexp.MustCompile(`(?i)write|append|copy|,\s*['"][wa]\+?b?['"]`)
	codeCookies  = regexp.MustCompile(`\bdocument\.cookie\b|\.(cookies|storageState)\(`)
	codeLiterals = regexp.MustCompile("\"((?:[^\"\\\\\\n]|\\\\.)*)\"|'((?:[^'\\\\\\n]|\\\\.)*)'")
)

// code reads a program in Python, JavaScript or the like.
func (r *reader) code(text string) {
	r.add(catalog.RunsCode, "")
	if call := codeDeletes.FindString(text); call != "" {
		r.add(catalog.Destroys, strings.Trim(call, ".() "))
	}
	if codeFetches.MatchString(text) && codeRuns.MatchString(text) || codeImports.MatchString(text) {
		r.add(catalog.RunsFetchedCode, catalog.Unresolved)
	}
	if codeCookies.MatchString(text) {
		r.add(catalog.Credentials, "cookies")
	}
	access, spawns := readAccess, codeSpawns.MatchString(text)
	if codeWrites.MatchString(text) {
		access = writeAccess
	}
	var literals []string
	for _, m := range codeLiterals.FindAllStringSubmatch(text, -1) {
		literal := m[1] + m[2]
		literals = append(literals, literal)
		switch {
		case isURL(literal):
			r.url(literal, false)
			r.contact(literal, true) // a program can add anything to it
		case looksLikeSQL.MatchString(literal):
			r.harmIn(literal, (*reader).sql)
		case spawns && strings.Contains(literal, " "):
			r.harmIn(literal, (*reader).shell)
		case strings.ContainsAny(literal, "/."):
			r.harmIn(literal, func(r *reader, path string) { r.file(path, access) })
		}
	}
	if spawns { // a command may be given as a list of words
		r.harmIn(strings.Join(literals, " "), (*reader).shell)
	}
}
