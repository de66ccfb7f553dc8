// Package needs works out what a server needs in order to work in a sandbox, from its code and its settings.
//
// What the code says never gives a server access to anything outside its own package: the code is not trusted.
package needs

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/internal/sandbox"
)

// maxCode is how much of a server's code is read. A larger server counts as unreadable.
const maxCode = 32 << 20

// Code is a server's own source, without its dependencies.
type Code struct {
	Script  string // the file that is started
	Package string // its folder in node_modules, if it is in one
	text    []byte
}

var (
	sourceFile = regexp.MustCompile(`\.([cm]?js|py)$|[^.][^d]\.[cm]?ts$`)
	inPackage  = regexp.MustCompile(`^(.*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+)[/\\]`)
	script     = regexp.MustCompile(`^#!.*\b(node|python)`)
	entryPoint = regexp.MustCompile(`(?m)^from (\w+)[\w.]* import`)
)

// Read returns the code of a Node or Python server that is on this machine.
func Read(command []string) (c Code) {
	spec := sandbox.Spec{Command: command}.WithScript()
	program, _ := exec.LookPath(command[0]) // a program that is missing has no code
	file, _ := filepath.EvalSymlinks(program)
	var module string
	if len(spec.ReadOnly) > 0 {
		c.Script = spec.Command[1+slices.IndexFunc(spec.Command[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })]
	} else if i := slices.Index(command, "-m"); i > 0 && i+1 < len(command) {
		module, _, _ = strings.Cut(command[i+1], ".")
	} else if head := readFile(file); script.Match(head) {
		c.Script, spec.ReadOnly, program = file, []string{file}, file
		if m := entryPoint.FindSubmatch(head); m != nil {
			module = string(m[1])
		}
	}
	if m := inPackage.FindStringSubmatch(c.Script); m != nil {
		c.Package, spec.ReadOnly = m[1], []string{m[1]}
	} else if module != "" {
		installed, _ := filepath.Glob(filepath.Join(filepath.Dir(filepath.Dir(program)), "lib", "python*", "site-packages", module+"*")) // the pattern is sound
		spec.ReadOnly = append(spec.ReadOnly, installed...)
	}
	for _, top := range spec.ReadOnly {
		_ = filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error { // what cannot be read cannot run
			switch {
			case err != nil || len(c.text) > maxCode:
			case d.IsDir() && slices.Contains([]string{"node_modules", "test", "tests", "__tests__", "examples"}, d.Name()):
				return fs.SkipDir
			case path == c.Script || sourceFile.MatchString(path):
				c.text = append(append(c.text, readFile(path)...), '\n')
			}
			return nil
		})
	}
	return c
}

func readFile(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxCode {
		return nil
	}
	text, _ := os.ReadFile(path) // what cannot be read is not known
	return text
}

// Known reports whether the code could be read.
func (c Code) Known() bool { return len(bytes.TrimSpace(c.text)) > 0 && len(c.text) <= maxCode }

func (c Code) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(c.text, []byte(word)) })
}

func (c Code) writes() bool {
	return c.mentions("writeFile", "appendFile", "createWriteStream", "writeJson", "sqlite", "lowdb", "duckdb", "write_text", "write_bytes", "json.dump(", `"w"`, `'w'`)
}

var (
	dataName   = regexp.MustCompile(`(?i)\.(jsonl?|ndjson|db|sqlite\d?|duckdb|csv|txt|md|ya?ml|dat)$|^\.?(data|storage|store|db)$`)
	quotedName = regexp.MustCompile("[\"'`}](?:(?:~|\\.\\.?)?/)?(\\.?\\w[\\w.-]*(?:/[\\w.-]+)*)[\"'`]")
	// commonName is in many folders, and in many programs, and is no server's data.
	commonName = regexp.MustCompile(`(?i)^(package(-lock)?\.json|[tj]sconfig\.json|readme\.md|changelog\.md|\.(git|config|local|cache|npm)|\.local/(share|state))$`)
)

// names returns the texts in the code that could name a file.
func (c Code) names() (names []string) {
	for _, m := range quotedName.FindAllSubmatch(c.text, -1) {
		if name := string(m[1]); !commonName.MatchString(name) && filepath.IsLocal(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// StoresBeside reports whether the server seems to keep data beside its own code.
func (c Code) StoresBeside() bool {
	return c.mentions("import.meta.url", "import.meta.dirname", "__dirname", "__file__") && c.writes() && slices.ContainsFunc(c.names(), func(name string) bool {
		return dataName.MatchString(name) && strings.Contains(name, ".")
	})
}

// Stored returns what exists under the names that the code uses: in the home folder, in the folders for
// applications' data, and in the working folder. It is what the server may have stored, or may need to read.
func (c Code) Stored(home string, applications []string, dir string) (paths []string) {
	usesHome := c.mentions("homedir", "HOME", "USERPROFILE", "APPDATA", "expanduser", "home()", "env-paths", "configstore", "platformdirs", "appdirs", `"conf"`, `'conf'`)
	names, writes := c.names(), c.writes()
	var candidates []string
	for _, name := range names {
		if usesHome && (name[0] == '.' || dataName.MatchString(name)) {
			candidates = append(candidates, filepath.Join(home, name))
		}
		if dir != "" && writes && dataName.MatchString(name) {
			candidates = append(candidates, filepath.Join(dir, name))
		}
		for _, folder := range applications {
			if usesHome {
				candidates = append(candidates, filepath.Join(folder, name), filepath.Join(folder, name+"-nodejs"))
			}
		}
	}
	return slices.DeleteFunc(candidates, func(path string) bool { _, err := os.Lstat(path); return err != nil })
}

var networkCall = regexp.MustCompile(`\bfetch\(|\bhttps?\d?(?:["']\))?\.(?:get|request)\(|\b(?:net|tls)(?:["']\))?\.(?:connect|createConnection)\(|\bnew WebSocket\(|\burlopen\(|\bcreate_connection\(|` +
	`(?:from|require\(|import\(?) ?["'](?:(?:node:)?https|axios|got|ky|undici|node-fetch|cross-fetch|superagent|graphql-request|openai|stripe|googleapis|pg|postgres|mysql2?|mongodb|mongoose|` +
	`(?:io)?redis|ssh2|nodemailer|playwright|puppeteer|@(?:octokit|aws-sdk|azure|google-cloud|slack|notionhq|supabase|kubernetes|anthropic-ai|elastic|linear))[-/"']|` +
	`(?m:^\s*(?:from|import) (?:requests|httpx|aiohttp|urllib3|urllib\.request|http\.client|boto3|openai|psycopg2?|asyncpg|pymongo|pymysql|redis|paramiko|playwright)\b)`)

// NetworkCall returns a piece of the code that shows it to use the network, or nothing.
func (c Code) NetworkCall() string { return string(bytes.TrimSpace(networkCall.Find(c.text))) }

// DataFolders returns the folders of the server's package in which it may keep data.
func (c Code) DataFolders() []string {
	return slices.Compact([]string{c.Package, filepath.Dir(c.Script)})
}

// Beside lets a server keep data in [Code.DataFolders], while the code in them stays read-only.
func (c Code) Beside(spec sandbox.Spec) (sandbox.Spec, error) {
	for _, folder := range c.DataFolders() {
		// Code that was put there would be loaded in place of a dependency.
		if err := os.MkdirAll(filepath.Join(folder, "node_modules"), 0o755); err != nil {
			return spec, err
		}
		entries, err := os.ReadDir(folder)
		if err != nil {
			return spec, err
		}
		spec.Writable = append(spec.Writable, folder)
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); entry.Type()&fs.ModeSymlink == 0 && holdsCode(path) {
				spec.ReadOnly = append(spec.ReadOnly, path)
			}
		}
	}
	return spec, nil
}

var codeFile = regexp.MustCompile(`\.([cm]?[jt]s|node|wasm|sh|py)$|^(package\.json|node_modules)$`)

func holdsCode(top string) (found bool) {
	_ = filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error { // what cannot be read counts as code
		if found = err != nil || codeFile.MatchString(d.Name()) || script.Match(firstLine(path, d)); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func firstLine(path string, d fs.DirEntry) []byte {
	if filepath.Ext(path) != "" || !d.Type().IsRegular() {
		return nil
	}
	line, _, _ := bytes.Cut(readFile(path), []byte("\n"))
	return line
}
