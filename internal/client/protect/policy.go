package protect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/internal/client/launch"
	"github.com/toolward/toolward/internal/client/scan"
	"github.com/toolward/toolward/internal/guard/ownfiles"
	"github.com/toolward/toolward/internal/index/codecheck"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
)

// A Policy is the policy of one server, with what it does to that server's tools.
type Policy struct {
	Path            string
	Blocked, Asking []string // tools

	doc         *policy.Document
	server      *scan.Server
	folders     []string // that its path arguments are confined to
	text, tools []byte   // the files to write; nil if the policy is already there
}

// ToolsPath returns where the tools that a policy was written for are kept.
func ToolsPath(policyPath string) string { return ownfiles.ToolsPath(policyPath) }

var unfit = regexp.MustCompile(`[^\p{L}\p{N}_.]+`)

// logName is a server's name as it can be written in a file's name and on a command line.
func logName(name string) string {
	return cmp.Or(strings.Trim(unfit.ReplaceAllString(plain.Clip(name, 48), "-"), "-."), "server")
}

// Draft returns the server's policy: the one that it has, or else a recommended one. Only a profile that judges calls by their effects can do without a whole list of its tools.
func Draft(s *scan.Server, o Options) (*Policy, error) {
	switch {
	case o.Recommend.Profile == recommend.Guarded || o.Recommend.Profile == recommend.ReadOnly:
	case s.Status != scan.Assessed:
		return nil, fmt.Errorf("its tools are not known: %s", s.Reason)
	case !s.Complete():
		return nil, errors.New("its list of tools is incomplete, so a policy would block the rest; --live asks the server itself")
	}
	p := &Policy{server: s, folders: folders(s, o)}
	p.Path = filepath.Join(o.PolicyDir, logName(s.Name)+"-"+sum(realPath(s.Config) + s.Entry.Key() + s.Target.ID())[:8]+".json")
	if s.Gateway != nil && s.Gateway.Policy != "" {
		p.Path = s.Path(o.Machine, s.Gateway.Policy)
	}
	text, err := os.ReadFile(p.Path)
	if errors.Is(err, fs.ErrNotExist) && s.Gateway == nil {
		text, err = p.recommend(o.Recommend)
	}
	if err != nil {
		return nil, err
	}
	return p, p.load(text)
}

// checkKept refuses a policy from before that lets a tool run unasked which the chosen profile would not.
func (p *Policy) checkKept(o recommend.Options) error {
	chosen := &Policy{server: p.server, folders: p.folders}
	text, err := chosen.recommend(o)
	if err == nil {
		err = chosen.load(text)
	}
	for _, name := range slices.Concat(chosen.Blocked, chosen.Asking) {
		if !slices.Contains(p.Blocked, name) && !slices.Contains(p.Asking, name) {
			return fmt.Errorf("its earlier policy allows %s, which the %s profile does not; delete %s, or leave out --profile to keep it", name, o.Profile, p.Path)
		}
	}
	return err
}

func (p *Policy) load(text []byte) error {
	compiled, err := policy.Load(text)
	if err != nil {
		return fmt.Errorf("%s: %w", p.Path, err)
	}
	s := p.server
	p.doc = compiled.Document()
	blocker := scan.NewBlocker(compiled)
	for _, e := range s.Entries {
		if blocker.Blocks(e, s.Observed.Method.Exact()) {
			p.Blocked = append(p.Blocked, e.Name)
		} else if p.doc.Tools[e.Name].Action == policy.ActionRequireApproval {
			p.Asking = append(p.Asking, e.Name)
		}
	}
	return nil
}

func (p *Policy) recommend(o recommend.Options) (text []byte, err error) {
	s := p.server
	seen := *cmp.Or(s.Observed, &catalog.Sighting{})
	o.Exact, o.Open = seen.Method == catalog.Live || seen.Method.Exact() && s.Target.Pinned() && s.Target.Listing == "", !seen.Complete
	if len(o.Roots) == 0 && p.folders != nil { // a server takes the client's roots in place of its own folders
		o.Roots = append(slices.Clone(p.folders), policy.ClientRoots)
	}
	o.Texts = classify.Texts(s.Texts)
	doc := recommend.Policy(s.Entries, o)
	snapshot := catalog.Snapshot{Sighting: seen, Tools: []catalog.Tool{}, Texts: s.Texts}
	snapshot.Code, _ = codecheck.CodeOf(s.Entries)
	for _, e := range s.Entries {
		snapshot.Tools = append(snapshot.Tools, e.Tool)
	}
	if p.tools, err = json.Marshal(snapshot); err == nil {
		p.text, err = doc.Format()
	}
	return p.text, err
}

func confines(r policy.Rule) bool {
	return len(r.Conditions) == 1 && r.Conditions[0].Op == policy.OpWithin
}

// folders returns those that a server may work in: the given ones, or else the absolute folders among
// its own operands. A container is confined by its mounts, and a remote server's operands are its bridge's.
func folders(s *scan.Server, o Options) (found []string) {
	if len(o.Recommend.Roots) > 0 {
		return o.Recommend.Roots
	} else if _, container := launch.Mounts(s.Inner.Argv); container || s.Target.Bridged() || s.Inner.URL != "" {
		return nil
	}
	for _, arg := range launch.Operands(s.Inner.Argv) {
		// Its other folders alone would shut out one that depends on where the client runs.
		if arg == "." || strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../") || strings.Contains(arg, "${") && s.Project == "" && !strings.Contains(arg, "userHome") {
			return nil
		}
		text := s.Expander(o.Machine).Text(arg)
		if info, err := os.Stat(s.Path(o.Machine, arg)); err == nil && info.IsDir() && (filepath.IsAbs(text) || strings.HasPrefix(text, "~")) {
			found = append(found, s.Path(o.Machine, arg))
		}
	}
	return found
}

// Explain says what the policy blocks, a sentence for each kind.
func (p *Policy) Explain() []string {
	lines := []string{"Policy: " + p.Path}
	if p.text == nil {
		lines[0] += " (already there, and kept)"
		if p.doc.Effects == nil {
			lines = append(lines, "That policy has no rules on effects. For the guarded profile, undo, delete it and protect again.")
		} else if p.doc.Flow == nil {
			lines = append(lines, `That policy does not follow data between calls. To have it do so, add "flow": {} to it.`)
		}
	}
	var limited, confined []string
	for _, e := range p.server.Entries {
		if tool := p.doc.Tools[e.Name]; !slices.Contains(p.Blocked, e.Name) {
			if len(tool.Limits) > 0 || tool.RateLimit != nil {
				limited = append(limited, e.Name)
			}
			if slices.ContainsFunc(tool.Require, confines) {
				confined = append(confined, e.Name)
			}
		}
	}
	say := func(names []string, format string, args ...any) {
		if len(names) > 0 {
			lines = append(lines, fmt.Sprintf(format, args...)+": "+strings.Join(names, ", "))
		}
	}
	say(p.Blocked, "Blocks")
	say(p.Asking, `Waits for "toolward approvals"`)
	lines = append(lines, explainEffects(p.doc.Effects)...)
	if p.doc.Flow != nil {
		lines = append(lines, "Masks secrets, and asks you before a call sends private data to outsiders or acts on what they wrote.")
	}
	say(limited, "Limits the rate of")
	if p.doc.Roots != nil {
		lines = append(lines, "Takes only paths inside "+strings.Replace(cmp.Or(strings.Join(p.doc.Roots, ", "), "no folder"), ", "+policy.ClientRoots, " or the client's roots", 1)+", in any argument"+p.whosePaths()+".")
	} else {
		say(confined, "Confines the paths of")
	}
	if p.server.Observed == nil || !p.server.Observed.Complete && p.doc.Default == policy.ActionAllow {
		lines = append(lines, "Its tools are not all known yet, so each is classified when the server lists it.")
	}
	if p.server.Observed != nil {
		lines = append(lines, fmt.Sprintf("Allows %d of %s.", len(p.server.Entries)-len(p.Blocked), plain.Count(len(p.server.Entries), "tool")))
	}
	return append(lines, p.explainDefault()...)
}

func explainEffects(rules []policy.EffectRule) (lines []string) {
	for _, rule := range rules {
		var phrases []string
		for _, kind := range rule.Effects {
			phrases = append(phrases, kind.Phrase())
		}
		verb := map[policy.Action]string{policy.ActionDeny: "Denies", policy.ActionRequireApproval: "Asks you before"}[rule.Action]
		if verb != "" && rule.Tools == nil && rule.Subjects == nil {
			lines = append(lines, verb+" a call that would: "+strings.Join(phrases, "; ")+".")
		}
	}
	return lines
}

// whosePaths says how the paths of a server that does not share this machine's names for files are judged.
func (p *Policy) whosePaths() string {
	if _, container := launch.Mounts(p.server.Inner.Argv); container {
		return "; a path in the container counts as the one that is mounted there"
	} else if p.server.Inner.URL != "" {
		return "; the server is remote, so they are compared as text"
	}
	return ""
}

func (p *Policy) explainDefault() (lines []string) {
	lines = append(lines, `Withholds a definition that gains a finding or a higher risk, until you accept it with "toolward review".`)
	denies := p.doc.Default == policy.ActionDeny
	if denies {
		lines = append(lines, `Blocks any tool that the server adds, until you accept it with "toolward policy update".`)
	}
	if denies && p.doc.Resources == nil && p.doc.Prompts == nil {
		return append(lines, `Blocks all resources and prompts; name those that you want under "resources" and "prompts".`)
	}
	allowed := func(kind string, named []string) string {
		if named == nil && !denies || slices.Contains(named, "*") {
			return "Allows all " + kind + "."
		}
		return "Allows these " + kind + ": " + cmp.Or(scan.Some(named, 5), "none")
	}
	return append(lines, allowed("resources", p.doc.Resources), allowed("prompts", p.doc.Prompts))
}
