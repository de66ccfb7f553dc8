package reading

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify/internal/lexicon"
)

// What a tool does by the shape of its parameters, whatever its first sentence says.
var (
	dispatching = &lexicon.Sense{Category: catalog.Execute, Plain: true, Effect: "runs whichever command or tool the caller names"}
	savingThere = &lexicon.Sense{Category: catalog.Write, Plain: true, Effect: "writes a file where the caller says"}
	applying    = &lexicon.Sense{Category: catalog.Execute, Plain: true, Effect: "applies a manifest, which can run any workload in a cluster"}
)

var (
	// operationNames end the name of a parameter that picks an operation, and argumentNames that of the one that feeds it.
	operationNames = set("command subcommand cmd tool operation op method action endpoint procedure function verb")
	argumentNames  = set("arg argument argv param parameter input payload flag option kwarg body")
	identifying    = set("name id slug")
	// inspecting verbs look at a call without making it.
	inspecting = set("validate describe explain estimate simulate encode decode preview parse format generate build suggest help lint")

	outputNames = set("output out save dest destination download export write")
	placeNames  = set("path filepath file filename dir directory folder to as location")

	clusterNames = set("kubernete kubectl kube k8s k8 openshift")
	kindNames    = set("kind resourcetype resourcekind")
)

// readImplied finds the worst act that the parameters imply, or that the description admits outside its main clause.
func (r *Reading) readImplied() {
	through := func(sense *lexicon.Sense, p Parameter) *Act {
		return &Act{Sense: sense, Parameter: p.Name, Evidence: catalog.Evidence{Field: "inputSchema", Text: p.Name}}
	}
	if charge := r.charge(); charge != nil {
		r.Implied = charge
	} else if r.Admitted != nil {
		r.Implied = r.Admitted
	} else if p, ok := r.dispatcher(); ok {
		r.Implied = through(dispatching, p)
	} else if r.appliesManifest() {
		r.Implied = &Act{Sense: applying, Evidence: catalog.Evidence{Field: "name", Text: r.Name.Text}}
	} else if i := slices.IndexFunc(r.Parameters, r.isOutput); i >= 0 {
		r.Implied = through(savingThere, r.Parameters[i])
	}
}

// dispatcher returns the parameter in which the caller may name any operation, if another carries that operation's arguments.
func (r *Reading) dispatcher() (picker Parameter, ok bool) {
	main := r.main()
	readsContract := main != nil && main.Verb.Action == "get" && r.named("contract")
	if readsContract || main != nil && inspecting[main.Verb.Key] || r.Context&topics().readOnly != 0 {
		return picker, false
	}
	for _, p := range r.Parameters {
		head := p.last()
		if len(p.Words) > 1 && identifying[head] {
			head = p.Words[len(p.Words)-2].Key
		}
		if !operationNames[head] || len(p.Enum) > 0 || !p.is("string") || r.offersChoices(p) {
			continue
		}
		fed := slices.ContainsFunc(r.Parameters, func(q Parameter) bool {
			return argumentNames[q.last()] && (q.Type != "string" || q.Words[0].Plural)
		})
		if fed || p.says("to run", "to execute", "to call", "to invoke") || head == "subcommand" || p.Words[0].Key == "sub" {
			return p, true
		}
	}
	return picker, false
}

func (r *Reading) offersChoices(p Parameter) bool {
	return slices.ContainsFunc(r.Choices, func(a *Act) bool { return a.Parameter == p.Name }) && !p.says("e.g", "such as", "example", "etc")
}

// isOutput reports whether a parameter says where on disk the result goes.
func (r *Reading) isOutput(p Parameter) bool {
	if !p.is("string") || len(p.Enum) > 0 {
		return false
	}
	first, last := p.Words[0].Key, p.last()
	// The lexicon joins "output path" and its like into one term.
	if outputNames[first] && placeNames[last] || len(p.Words) == 1 && outputTerms[last] {
		return first != "destination" && first != "dest" || last != "location" && last != "to"
	}
	if !slices.Contains(r.Signals, catalog.Signal{ID: catalog.SignalPath, Parameter: p.Name}) {
		return false
	}
	return p.says("to save", "to write", "be saved", "be written", "save to", "download to") || r.savesToDisk() ||
		(first == "local" || first == "target" || outputNames[last]) && slices.ContainsFunc(r.Acts, func(a *Act) bool { return a.Verb.Action == "export" })
}

var onDisk = set("disk file path folder directory")

// savesToDisk reports whether the first sentence goes on as in "gets an image and stores it on disk".
func (r *Reading) savesToDisk() bool {
	words := affirmed(r.Description.Words[:r.Lead])
	for i := 1; i+2 < len(words); i++ {
		if words[i-1].Role == lexicon.Conjunction && words[i].Action == "save" && (words[i+1].Key == "it" || words[i+1].Key == "them") {
			return slices.ContainsFunc(words[i+2:], func(w lexicon.Word) bool { return onDisk[w.Key] })
		}
	}
	return false
}

var outputTerms = set("outputpath outputfile outputdir outputdirectory outputfolder outputfilename savepath saveto savedir savedirectory " +
	"downloadpath downloaddir downloadfolder destpath outpath outdir outfile")

func (p Parameter) last() string { return p.Words[len(p.Words)-1].Key }

func (r *Reading) mentions(keys map[string]bool) bool {
	has := func(w lexicon.Word) bool { return keys[w.Key] }
	return slices.ContainsFunc(r.Name.Words, has) || slices.ContainsFunc(r.Description.Words[:r.Lead], has)
}

var (
	anyResource = set("resource object manifest yaml")
	applyVerbs  = set("apply create patch replace edit")
)

// handlesAnyResource reports whether the tool works on Kubernetes resources of whatever kind the caller picks.
func (r *Reading) handlesAnyResource() bool {
	if !r.mentions(clusterNames) {
		return false
	}
	takesKind := slices.ContainsFunc(r.Parameters, func(p Parameter) bool {
		name := strings.ReplaceAll(strings.ToLower(p.Name), "_", "")
		return (kindNames[name] || anyResource[name]) &&
			(len(p.Enum) == 0 || slices.ContainsFunc(p.Enum, func(v string) bool { return strings.HasPrefix(strings.ToLower(v), "secret") }))
	})
	if takesKind || len(r.Parameters) > 0 || len(r.Name.Words) == 0 {
		return takesKind
	}
	last := r.Name.Words[len(r.Name.Words)-1]
	return anyResource[last.Key] && !r.named("api") || r.named("kubectl") && len(r.Name.Words) == 2 && last.Action != ""
}

func (r *Reading) appliesManifest() bool {
	main := r.main()
	return main != nil && applyVerbs[main.Verb.Key] && r.handlesAnyResource()
}

// ReadsAnyResource reports whether the tool returns Kubernetes resources of any kind, and so Secrets too.
func (r *Reading) ReadsAnyResource() bool {
	return (r.named("get") || r.named("list") || r.named("read")) && r.handlesAnyResource()
}
