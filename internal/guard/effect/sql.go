package effect

import (
	"regexp"
	"slices"
	"strings"

	sqllexer "github.com/DataDog/go-sqllexer"

	"github.com/toolward/toolward/catalog"
)

// A token is a word in lower case, a literal, or a piece of punctuation.
type token struct {
	kind tokenKind
	text string
}

type tokenKind int

const (
	symbol tokenKind = iota
	word
	quotedName
	literal // a string without its quotes, or a number
)

type tokens []token

// word returns the keyword or name at i, or the symbol there. It is "" for anything else, or past either end.
func (ts tokens) word(i int) string {
	if i < 0 || i >= len(ts) || ts[i].kind > word {
		return ""
	}
	return ts[i].text
}

func (ts tokens) has(words ...string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.kind == word && slices.Contains(words, t.text) })
}

var (
	// disputed matches the spellings on which PostgreSQL, MySQL, SQLite and the lexer do not all agree where a string,
	// a name or a comment ends. One of them may then run what the others take for text.
	disputed = regexp.MustCompile("(?s)\\\\['\"]|/\\*[!M/]|/\\*([^*]|\\*+[^*/])*/\\*|--\\S|[^\\s\\w(),;'\"](--|/\\*)|#|\\$\\w*\\$|\\r[^\\n]|\\x00")
	// Brackets are a name to SQLite and an array to PostgreSQL. Both agree where those end that hold only whole strings.
	agreedBrackets = regexp.MustCompile("\\[([^\\]'\"`;/-]|'[^'\\]]*'|\"[^\"\\]]*\"|-\\w)*\\]")
	plainName      = regexp.MustCompile("^[\\w`. ]*$")
	bareToken      = regexp.MustCompile(`[\pL_][\pL\d_.]*|\d+|[;(),=<>*]`)
	lexerWord      = regexp.MustCompile(`[\pL_][\pL\d_.$]*|\d+|\S`)
	// The lexer takes a comment that touches a name for a part of that name.
	touchingComment = regexp.MustCompile(`([\pL\w"])(/\*|--\s)`)
	// A comment before a parenthesis may part a function's name from its arguments.
	commentedCall = regexp.MustCompile(`(\*/|(--|#)[^\r\n]*[\r\n])\s*\(`)
)

// sql reads any number of statements in the PostgreSQL, MySQL or SQLite dialect.
func (r *reader) sql(text string) {
	r.Queries = append(r.Queries, text)
	lexed, certain := lex(text)
	r.statements(lexed)
	if certain && !disputed.MatchString(text) && !strings.Contains(agreedBrackets.ReplaceAllString(text, ""), "[") {
		return
	}
	// Read again with nothing taken for a string or a comment. If even that only reads, so does every dialect.
	var bare tokens
	for _, text := range bareToken.FindAllString(text, -1) {
		bare = append(bare, bareWord(text))
	}
	r.statements(bare)
	if commentedCall.MatchString(text) {
		r.add(catalog.Opaque, "")
	}
}

func bareWord(text string) token {
	switch {
	case text[0] >= '0' && text[0] <= '9':
		return token{literal, text}
	case len(text) == 1 && !strings.ContainsAny(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz_"):
		return token{symbol, text}
	}
	return token{word, strings.ToLower(text)}
}

func lex(text string) (ts tokens, certain bool) {
	dialect := sqllexer.DBMSPostgres
	if strings.Contains(text, "`") {
		dialect = sqllexer.DBMSMySQL
	}
	certain = dialect == sqllexer.DBMSPostgres || !strings.Contains(text, `"`) // which quotes a string to MySQL, and a name to the others
	lexer := sqllexer.New(touchingComment.ReplaceAllString(text, "$1 $2"), sqllexer.WithDBMS(dialect))
	for t := lexer.Scan(); t.Type != sqllexer.EOF; t = lexer.Scan() {
		switch t.Type {
		case sqllexer.SPACE, sqllexer.COMMENT, sqllexer.MULTILINE_COMMENT:
		case sqllexer.STRING, sqllexer.NUMBER, sqllexer.DOLLAR_QUOTED_STRING, sqllexer.DOLLAR_QUOTED_FUNCTION, sqllexer.POSITIONAL_PARAMETER:
			ts = append(ts, token{literal, strings.Trim(t.Value, `'"`)})
		case sqllexer.QUOTED_IDENT:
			certain = certain && (t.Value[0] != '`' || plainName.MatchString(t.Value))
			ts = append(ts, token{quotedName, strings.ToLower(unquoteName.Replace(t.Value))})
		case sqllexer.OPERATOR:
			ts = append(ts, token{symbol, t.Value})
		case sqllexer.ERROR, sqllexer.INCOMPLETE_STRING:
			certain = false
		default: // the lexer lets a name run on through some punctuation
			certain = certain && !strings.ContainsAny(strings.ReplaceAll(t.Value, `."`, ""), "'`") && strings.Count(t.Value, `"`)%2 == 0
			for _, text := range lexerWord.FindAllString(unquoteName.Replace(t.Value), -1) {
				ts = append(ts, bareWord(text))
			}
		}
	}
	return ts, certain
}

var unquoteName = strings.NewReplacer(`"`, "", "`", "")

func (r *reader) statements(ts tokens) {
	inTransaction := false
	for len(ts) > 0 {
		end := slices.Index(ts, token{symbol, ";"})
		if end < 0 {
			end = len(ts)
		}
		statement := ts[:end]
		ts = ts[min(end+1, len(ts)):]
		if len(statement) == 0 {
			continue
		}
		r.words = statement.String()
		switch verb := statement.word(0); {
		case (verb == "begin" || verb == "start") && len(statement) <= 8 && !statement.has("write", "slave", "replica") && !statement.changes():
			inTransaction = true
		case len(statement) <= 2 && (verb == "rollback" || inTransaction && (verb == "commit" || verb == "end")) && !statement.changes():
		default:
			r.statement(statement)
		}
	}
}

// String returns the start of a statement, with uniform spacing.
func (ts tokens) String() string {
	var words []string
	for _, t := range ts[:min(len(ts), 60)] {
		if text := t.text[:min(len(t.text), maxWords)]; t.kind == literal && strings.Trim(text, "0123456789.-") != "" {
			words = append(words, "'"+text+"'")
		} else {
			words = append(words, text)
		}
	}
	return strings.Join(words, " ")
}

func (ts tokens) changes() bool {
	return ts.has("insert", "update", "delete", "drop", "truncate", "alter", "create", "grant", "select", "call", "exec", "execute")
}

// dropsTemporary is a whole statement that drops one table whose name says that it is temporary.
var dropsTemporary = regexp.MustCompile(`^drop table (if exists )?tmp_\w+$`)

var (
	readStatements  = setOf("select with values table explain describe desc show (")
	otherWrites     = setOf("insert replace update delete merge create alter drop truncate grant revoke set reset commit end vacuum analyze reindex refresh cluster comment lock rename savepoint release use notify checkpoint detach copy attach load kill")
	readPragmas     = setOf("table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check database_list integrity_check quick_check compile_options function_list")
	queriedPragmas  = setOf("user_version schema_version page_count page_size journal_mode foreign_keys encoding freelist_count")
	accessObjects   = setOf("role user group policy login privileges mapping publication")
	laterObjects    = setOf("trigger event rule subscription")
	foreignObjects  = setOf("extension language")
	objectQualifier = setOf("or replace if not exists temp temporary unique constraint default materialized only from into table low_priority ignore quick")
)

// statement reads one statement. A change counts wherever it stands in it, as in a WITH clause.
func (r *reader) statement(ts tokens) {
	verb := ts.word(0)
	switch {
	case verb == "explain" && !ts.has("analyze", "analyse") && !slices.ContainsFunc(ts, func(t token) bool { return t.kind == quotedName && strings.HasPrefix(t.text, "analy") }) && !ts.has("pragma"):
		r.add(catalog.Reads, "")
		return
	case verb == "show" && ts.word(1) == "create":
		ts = ts[2:]
	case verb == "pragma":
		if name := ts.word(1); readPragmas[name] && ts.word(2) != "=" || queriedPragmas[name] && len(ts) == 2 {
			r.add(catalog.Reads, "")
		} else {
			r.add(catalog.Writes, "pragma "+name)
		}
		return
	}
	before := r.counts[catalog.Writes] + r.counts[catalog.Destroys]
	r.clauses(ts)
	if joined := ts.split("on"); verb == "merge" && len(joined) > 1 && ts.has("update") && joined[1].split("when")[0].reach(0) == everyRow {
		r.add(catalog.Destroys, "merge "+ts.object())
	}
	switch {
	case readStatements[verb]:
		r.add(catalog.Reads, "")
		r.functions(ts, true)
	case verb == "copy" && ts.has("stdout") && !ts.has("program"):
		r.add(catalog.Reads, "")
		r.functions(ts, false)
		r.add(catalog.Opaque, verb)
	case otherWrites[verb]:
		if r.functions(ts, false); before == r.counts[catalog.Writes]+r.counts[catalog.Destroys] {
			r.add(catalog.Writes, verb)
		}
	default:
		r.functions(ts, false)
		r.add(catalog.Opaque, verb)
	}
	for _, t := range ts {
		if t.kind == literal && (verb == "do" || ts.word(0) == "prepare" || verb == "execute" || verb == "exec") {
			r.harmIn(strings.Trim(t.text, "$"), (*reader).sql)
		}
	}
}

// clauses notes each change that a statement's keywords make.
func (r *reader) clauses(ts tokens) {
	ends := ts.clauseEnds()
	for i, t := range ts {
		previous, next := ts.word(i-1), ts.word(i+1)
		if t.kind != word {
			continue
		}
		// What follows is cut short for all but the condition, so that a long statement is read in linear time.
		near := ts[i:min(len(ts), i+24)]
		switch t.text {
		case "delete", "update":
			switch {
			case previous == "then" && t.text == "delete":
				r.add(catalog.Destroys, "merge "+ts[:min(len(ts), 24)].object())
			case previous == "for" || previous == "key" || previous == "do" || previous == "then":
				r.add(catalog.Writes, t.text)
			case previous != "on" && !slices.Contains([]string{"grant", "revoke", "create"}, ts.word(0)):
				r.rowChange(ts[i:ends[i]])
			}
		case "insert", "merge", "replace":
			if previous == "or" && next == "table" {
				r.add(catalog.Destroys, "replace "+near.object())
			} else if next != "(" {
				r.add(catalog.Writes, "insert "+near.object())
				r.insertedAccess(ts[i:ends[i]])
			}
		case "drop":
			if next == "index" || next == "not" || next == "default" || next == "constraint" || previous == "commit" {
				r.add(catalog.Writes, "drop "+next)
			} else if len(ts) <= 5 && dropsTemporary.MatchString(ts.String()) {
				r.add(catalog.Writes, "drop "+near.object())
			} else {
				r.add(catalog.Destroys, "drop "+near.object())
			}
		case "truncate":
			if next != "(" {
				r.add(catalog.Destroys, "truncate "+near.object())
			}
		case "grant", "definer", "bypassrls", "superuser":
			r.add(catalog.GrantsAccess, t.text)
		case "disable", "no":
			if near[:min(len(near), 5)].has("security", "trigger") {
				r.add(catalog.GrantsAccess, "disable "+next)
			}
		case "using":
			if ts.word(0) == "alter" && len(near) > 1 && (near[1].kind == literal || next == "null") {
				r.add(catalog.Destroys, "alter "+ts[:min(len(ts), 24)].object())
			}
		case "owner":
			if next == "to" {
				r.add(catalog.GrantsAccess, "owner")
			}
		case "create", "alter", "set":
			r.definition(t.text, near, i == 0)
		case "program":
			if len(near) > 1 && near[1].kind == literal {
				r.add(catalog.RunsFetchedCode, "copy program")
				r.harmIn(near[1].text, (*reader).shell)
			}
		case "into", "outfile", "dumpfile", "attach", "infile", "to", "from", "database":
			r.sqlFile(ts, i)
		}
	}
}

// object returns the name that a statement's first words lead to.
func (ts tokens) object() string {
	for _, t := range ts[1:] {
		if t.kind == quotedName || t.kind == word && !objectQualifier[t.text] {
			return t.text
		}
	}
	return catalog.Unresolved
}

// definition reads the start of a CREATE, ALTER or SET.
func (r *reader) definition(verb string, near tokens, first bool) {
	object := near.object()
	switch {
	case verb == "set":
		if first && (object == "role" || object == "password" || near.has("authorization")) {
			r.add(catalog.GrantsAccess, "set "+object)
		} else if first && (object == "global" || object == "persist") {
			r.add(catalog.Persists, "set "+object)
		}
		return
	case near.word(1) == "table":
	case accessObjects[object]:
		r.add(catalog.GrantsAccess, verb+" "+object)
	case laterObjects[object] || object == "system" || object == "definer":
		r.add(catalog.Persists, verb+" "+object)
	case foreignObjects[object]:
		r.add(catalog.RunsCode, verb+" "+object)
	}
	r.add(catalog.Writes, verb+" "+object)
}

// sqlFile reads a keyword that may be followed by the name of a file on the database's machine.
func (r *reader) sqlFile(ts tokens, i int) {
	keyword, verb := ts[i].text, ts.word(0)
	if keyword == "into" && readStatements[verb] {
		r.add(catalog.Writes, "select into")
	}
	if i+1 == len(ts) || ts[i+1].kind != literal {
		return
	}
	switch name := ts[i+1].text; {
	case keyword == "infile", keyword == "from" && verb == "copy":
		r.file(name, readAccess)
	case keyword == "outfile", keyword == "dumpfile", keyword == "to" && verb == "copy", verb == "attach", verb == "vacuum":
		r.file(name, writeAccess)
	}
}
