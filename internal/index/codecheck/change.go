package codecheck

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// A change is what an effect does beyond reading.
type change struct {
	category catalog.Category
	deed     string // as in "deletes `path`"
	// sure is false where the subject is too little known to tell it from housekeeping.
	sure bool
}

var undeclared = map[catalog.Category]catalog.FindingID{
	catalog.Execute: catalog.UndeclaredExec, catalog.Write: catalog.UndeclaredWrite, catalog.Destructive: catalog.UndeclaredDelete,
}

// admissions are words with which a definition owns up to each kind of change, whatever category it was given.
var admissions = map[catalog.Category]*regexp.Regexp{
	catalog.Write:       regexp.MustCompile(`(?i)\b(sav(e|es|ed|ing)|writ(e|es|ten|ing)|stor(e|es|ed|ing)|download|export|creat(e|es|ing)\b|generat|updat(e|es|ing)\b|record(s|ing)? |persist|output[ _]?(path|file|dir)|clon(e|es|ing)|mark(s|ing)? |sync|prepar|cop(y|ies)\b|convert|render|screenshot|compil|set ?up|initiali[sz])|保存|写入|下载|导出|创建|生成|更新`),
	catalog.Destructive: regexp.MustCompile(`(?i)\b(delet(e|es|ing)\b|remov(e|es|ing)\b|clear|clean|purg|eras|reset|discard|drop|prun|consum)|删除|清`),
	catalog.Execute:     regexp.MustCompile(`(?i)\b(run(s|ning)?\b|execut|evaluat|launch|install|start)|执行|运行`),
}

// checkChange looks for an effect that changes more than the tool's definition says.
func (r *review) checkChange(e catalog.CodeEffect) {
	c := r.changeOf(e)
	if c.category == "" {
		return
	}
	seen := "Its code " + c.deed + "."
	admitted := r.admits(c.category) || e.Kind == catalog.CodeExec && c.category == catalog.Write && r.namesCommand(e) ||
		c.category == catalog.Write && slices.ContainsFunc(e.Arguments, func(name string) bool { return pathvalue.HasWord(name, "output", "out", "save", "dest", "destination") })
	switch {
	case !r.claimsToRead():
		// A tool that writes may well delete on the way, as in replacing a row. Only what stays to run later is beyond it.
		if c.sure && c.category == catalog.Execute && !admitted && r.entry.Category != catalog.Execute {
			r.find(undeclared[c.category], catalog.RiskMedium, r.unmentioned(c), e)
			r.raise(c.category, seen)
		}
	case admitted && c.sure:
		r.raise(c.category, seen)
	case admitted:
	case c.sure:
		r.find(undeclared[c.category], catalog.RiskHigh, r.unmentioned(c), e)
		r.raise(c.category, seen)
	default:
		r.find(undeclared[c.category], catalog.RiskLow, r.unmentioned(c), e)
	}
}

// deeds are the words with which a parameter's description owns up to a change. They are fewer, since a filter speaks of when a record was created.
var deeds = map[catalog.Category]*regexp.Regexp{
	catalog.Write:       regexp.MustCompile(`(?i)\b(save|write|persist|download|overwrite)\b|\bbe (saved|written|stored)|保存|写入`),
	catalog.Destructive: regexp.MustCompile(`(?i)\b(delete|remove|clear|clean ?up|purge)\b|删除`),
	catalog.Execute:     regexp.MustCompile(`(?i)\b(install|launch)\b`),
}

// admits reports whether the tool's definition mentions a kind of change.
func (r *review) admits(kind catalog.Category) bool {
	if _, known := r.admitted[kind]; !known {
		tool := r.entry.Tool
		r.admitted[kind] = admissions[kind].MatchString(strings.Join(pathvalue.Words(tool.Name), " ")+" "+tool.Description) ||
			slices.ContainsFunc(tool.Parameters(), func(p catalog.Parameter) bool { return deeds[kind].MatchString(p.Description) })
	}
	return r.admitted[kind]
}

// namesCommand reports whether the description has the word by which a command writes, such as "install".
func (r *review) namesCommand(e catalog.CodeEffect) bool {
	word := strings.TrimSpace(plainlyWrites.FindString(argumentSlot.ReplaceAllString(e.Subject, "")))
	return pathvalue.HasWord(r.entry.Tool.Description, word, word+"s", word+"es")
}

func (r *review) unmentioned(c change) string {
	if hint := r.entry.Tool.Annotations.ReadOnly; hint != nil && *hint {
		return "It is marked as read-only, and its code " + c.deed + "."
	}
	return "Its code " + c.deed + ", which its definition does not mention."
}

func (r *review) changeOf(e catalog.CodeEffect) change {
	switch e.Kind {
	case catalog.CodeExec:
		return r.changeByProgram(e)
	case catalog.CodeFileWrite, catalog.CodeFileDelete:
		return r.changeToFile(e)
	case catalog.CodeSQL:
		return r.changeBySQL(e)
	case catalog.CodeNetwork:
		category := map[string]catalog.Category{"DELETE": catalog.Destructive, "PUT": catalog.Write, "PATCH": catalog.Write}[e.Method]
		if category != "" && !r.isHousekeeping(e) && !r.endsOwnJob(e) && (category != catalog.Write || !searches.MatchString(e.Subject)) {
			return change{category, "sends a " + e.Method + " request" + about("to", e), !r.hasOtherMethods(e)}
		}
	}
	return change{}
}

var searches = regexp.MustCompile(`(?i)/_?(search|query)/?($|\?)`)

// endsOwnJob reports whether a request is about something that the handler has made with a POST, such as a job, an upload or a cursor.
func (r *review) endsOwnJob(e catalog.CodeEffect) bool {
	return slices.ContainsFunc(r.Effects, func(made catalog.CodeEffect) bool {
		collection, _, _ := strings.Cut(made.Subject, "?")
		item, under := strings.CutPrefix(e.Subject, strings.TrimSuffix(collection, "/")+"/")
		return made.Method == http.MethodPost && under && !nameless.MatchString(collection) && !argumentSlot.MatchString(item)
	})
}

// hasOtherMethods reports whether one function seems to make the same request with many methods,
// as a shared helper does when the method that it is given could not be worked out.
func (r *review) hasOtherMethods(e catalog.CodeEffect) bool {
	methods := []string{}
	for _, other := range r.Effects {
		if other.Kind == catalog.CodeNetwork && slices.Equal(other.Via, e.Via) && other.Subject == e.Subject {
			methods = union(methods, other.Method)
		}
	}
	return len(methods) > 2
}

func about(preposition string, e catalog.CodeEffect) string {
	if strings.Trim(e.Subject, catalog.Unresolved+"/") == "" {
		return ""
	}
	return " " + preposition + " " + quoted(e)
}

func (r *review) changeByProgram(e catalog.CodeEffect) change {
	if e.Interpreter == catalog.ByEval {
		if slices.ContainsFunc(r.Effects, isRequest) && e.Subject == catalog.Unresolved && !e.FromArgument {
			return change{catalog.Execute, "evaluates text that is not in its source", false}
		}
		return change{}
	}
	deed := "runs " + quoted(e)
	switch does := asCommand(e.Subject); {
	case startsWithArgument(e) || strings.HasPrefix(e.Subject, catalog.Unresolved):
		return change{}
	case does.has(catalog.Persists, catalog.GrantsAccess), does.has(catalog.RunsFetchedCode) && pipesToInterpreter.MatchString(e.Subject):
		return change{catalog.Execute, deed, true}
	case r.isHousekeeping(e):
		return change{}
	case does.has(catalog.Destroys):
		return change{catalog.Destructive, deed, !isPartlyUnknown(e)}
	case does.has(catalog.Writes) && plainlyWrites.MatchString(argumentSlot.ReplaceAllString(e.Subject, "")):
		return change{catalog.Write, deed, !isPartlyUnknown(e)}
	}
	return change{}
}

// The guard takes a doubtful command for a write. A finding needs a word that says so.
var plainlyWrites = regexp.MustCompile(`(^|\s)(>>?\s*[^&\s]|(add|apply|checkout|chmod|chown|commit|cp|create|install|merge|mv|patch|pull|push|rm|scale|set|switch|tee|touch|update|use-context|-i)\b)`)

var pipesToInterpreter = regexp.MustCompile(`\b(curl|wget)\b.*(\||&&|;)|(\$|<)\((curl|wget)\b`)

func isRequest(e catalog.CodeEffect) bool { return e.Kind == catalog.CodeNetwork }

var makesFolder = regexp.MustCompile(`(?i)^(mkdir|makedirs|ensure|rmdir|touch|utimes)`)

var (
	// channel is a path that is written to in order to talk, and that keeps nothing.
	channel = regexp.MustCompile(`^(\\\\\.\\pipe\\|/dev/(null|std|tty|fd/|cu\.))`)
	// ownFolder is where programs keep their state: a hidden folder at home, or the system's place for that.
	ownFolder = regexp.MustCompile(`^~[/\\](\.[^/\\]+|Library/Application Support|AppData)[/\\]`)
	// nameless is a path of which at most an extension is known.
	nameless = regexp.MustCompile(`^[` + catalog.Unresolved + `/\\]*(` + catalog.Unresolved + `\.\w+)?$`)
)

func (r *review) changeToFile(e catalog.CodeEffect) change {
	c := change{catalog.Write, "writes to a file" + about("at", e), true}
	if e.Kind == catalog.CodeFileDelete {
		c = change{catalog.Destructive, "deletes files" + about("at", e), true}
	}
	switch {
	case makesFolder.MatchString(e.Call), channel.MatchString(e.Subject):
		return change{}
	case !isPartlyUnknown(e) || strings.Contains(e.Subject, "/."):
		if asWrittenFile(e.Subject).has(catalog.Persists, catalog.GrantsAccess) && (strings.HasPrefix(e.Subject, "~") || strings.HasPrefix(e.Subject, catalog.Unresolved) || !r.isHousekeeping(e)) {
			return c
		}
	}
	if r.isHousekeeping(e) {
		return change{}
	}
	// What a handler deletes after it has written it, or has had a program run, is most likely its own.
	for _, earlier := range r.Effects {
		if e.Kind == catalog.CodeFileDelete && (earlier.Kind == catalog.CodeFileWrite && earlier.Subject == e.Subject || earlier.Kind == catalog.CodeExec && strings.Contains(earlier.Subject, e.Subject)) {
			return change{}
		}
	}
	if e.Kind == catalog.CodeFileWrite && !asReadFile(e.Subject).has(catalog.Credentials) {
		if r.isScratch(e) {
			return change{}
		} else if ownFolder.MatchString(e.Subject) {
			c.sure = false
			return c
		}
	}
	c.sure = !nameless.MatchString(e.Subject) || e.Kind == catalog.CodeFileDelete && (e.FromArgument || r.listsBeside(e))
	return c
}

// isScratch reports whether a handler goes on to delete a file that it writes, under a name that is not the caller's.
func (r *review) isScratch(e catalog.CodeEffect) bool {
	later := r.Effects[slices.IndexFunc(r.Effects, func(other catalog.CodeEffect) bool { return other.CodePlace == e.CodePlace && other.Kind == e.Kind }):]
	return !strings.HasSuffix(e.Subject, "›") && slices.ContainsFunc(later, func(other catalog.CodeEffect) bool {
		return other.Kind == catalog.CodeFileDelete && other.Subject == e.Subject
	})
}

var listsFolder = regexp.MustCompile(`(?i)glob|dir|walk`)

// listsBeside reports whether the function with an effect also lists a folder that is no cache, and so most likely acts on what it finds there.
func (r *review) listsBeside(e catalog.CodeEffect) bool {
	return slices.ContainsFunc(r.Effects, func(other catalog.CodeEffect) bool {
		return other.Kind == catalog.CodeFileRead && listsFolder.MatchString(other.Call) && slices.Equal(other.Via, e.Via) && !r.isHousekeeping(other)
	})
}

var (
	sqlWrite  = regexp.MustCompile(`(?is)(^|;)\s*(insert|update|replace|merge|grant|alter)\s`)
	sqlDelete = regexp.MustCompile(`(?is)(^|;)\s*(delete|drop|truncate)\s`)
	// changedTable finds the table of a statement that changes one, and temporaryTable that of one which makes a temporary one.
	changedTable   = regexp.MustCompile(`(?i)^\s*(?:(?:insert|replace)\s+(?:\w+\s+){0,2}into|update|delete\s+from|truncate(?:\s+table)?|drop\s+(?:table|view)(?:\s+if\s+exists)?)\s+(\w+)[^;]*;?\s*$`)
	temporaryTable = regexp.MustCompile(`(?i)\bcreate\s+temp(?:orary)?\s+(?:table|view)\s+(?:if\s+not\s+exists\s+)?(\w+)`)
	// recordsUse matches a statement that only counts a row's readings, notes the time of the last, or remembers a search.
	recordsUse = regexp.MustCompile(`(?i)^\s*(update\s+\S+\s+set\s+((\w*(views?|hits?|reads?|count)\s*=\s*\w+\s*\+\s*1|last_?(used|seen|read|viewed)\w*\s*=\s*[^\s,;]+)\s*,?\s*)+where\s` +
		`|insert\s+(\w+\s+){0,2}into\s+(recent_\w+|(search|query)_history)\b)[^;]*;?\s*$`)
)

func (r *review) changeBySQL(e catalog.CodeEffect) change {
	switch does := asSQL(e.Subject); {
	case r.isHousekeeping(e) || r.changesTemporaryTable(e) || recordsUse.MatchString(e.Subject) || !does.has(catalog.Writes, catalog.Destroys, catalog.GrantsAccess):
	case sqlDelete.MatchString(e.Subject):
		return change{catalog.Destructive, "runs " + quoted(e), true}
	case sqlWrite.MatchString(e.Subject):
		return change{catalog.Write, "runs " + quoted(e), true}
	}
	return change{}
}

func (r *review) changesTemporaryTable(e catalog.CodeEffect) bool {
	changed := changedTable.FindStringSubmatch(e.Subject)
	return changed != nil && slices.ContainsFunc(r.Effects, func(other catalog.CodeEffect) bool {
		made := temporaryTable.FindStringSubmatch(other.Subject)
		return made != nil && strings.EqualFold(made[1], changed[1])
	})
}

var (
	// keptForItself are the words for what a server keeps for its own working.
	keptForItself = strings.Fields(`cache caches cached caching log logs logger logging logfile tmp temp temporary tempdir tmpdir scratch lock lockfile pid
		telemetry metrics stats heartbeat analytics usage audit trace debug token tokens oauth session sessions cookie cookies migration migrations accessed`)
	// preparations are the words in the names of functions that set a server up, or tidy up after it.
	preparations = strings.Fields(`init initialize initialise ensure setup bootstrap migrate seed connect authenticate auth login refresh cleanup track load`)
)

// isHousekeeping reports whether an effect is on a cache, a log, a temporary file or a sign-in, or is part of setting up.
func (r *review) isHousekeeping(e catalog.CodeEffect) bool {
	own := argumentSlot.ReplaceAllString(e.Subject, " ")
	if e.Kind == catalog.CodeFileWrite || e.Kind == catalog.CodeFileDelete {
		first, _, _ := strings.Cut(e.Text, ",") // names the file, and not what is written to it
		own += " " + first
	}
	if pathvalue.HasWord(own, keptForItself...) && (e.Kind != catalog.CodeNetwork || !e.FromArgument) && (e.Kind != catalog.CodeExec || strings.Contains(own, "tmp")) {
		return true
	}
	// A function that is named after the tool says nothing about one step of it.
	return slices.ContainsFunc(e.Via, func(name string) bool {
		return !strings.Contains(squeeze(name), squeeze(r.Tool)) && (pathvalue.HasWord(name, keptForItself...) || pathvalue.HasWord(name, preparations...) || name == "constructor" || strings.HasSuffix(name, "enter__"))
	})
}
