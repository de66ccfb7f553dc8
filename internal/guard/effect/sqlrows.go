package effect

import (
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/pathvalue"
)

// maxRowChange is how many tokens of one UPDATE, DELETE or INSERT are read. A condition that starts past them counts as none.
const maxRowChange = 4096

// clauseEnds returns, for each token, where the parentheses around it close or the next change begins.
func (ts tokens) clauseEnds() []int {
	ends, stack := make([]int, len(ts)), []int{len(ts)}
	for i := len(ts) - 1; i >= 0; i-- {
		top := len(stack) - 1
		ends[i] = min(stack[top], i+maxRowChange)
		switch w := ts.word(i); {
		case w == ")":
			stack = append(stack, i)
		case w == "(" && top > 0:
			stack = stack[:top]
		case w == "delete", w == "update", w == "insert", w == "merge":
			stack[top] = i
		}
	}
	return ends
}

// split cuts the tokens at each of the words that stands outside parentheses.
func (ts tokens) split(words ...string) (parts []tokens) {
	depth, start := 0, 0
	for i := range ts {
		switch w := ts.word(i); {
		case w == "(" || w == "case":
			depth++
		case w == ")" || w == "end":
			depth--
		case depth == 0 && slices.Contains(words, w):
			parts, start = append(parts, ts[start:i]), i+1
		}
	}
	return append(parts, ts[start:])
}

// A reach is how many rows a condition can select.
type reach int

const (
	namedRows reach = iota // those equal to given values
	someRows
	everyRow
)

// rowChange reads an UPDATE or a DELETE. It destroys if it has no real condition, and a DELETE does unless it names its rows.
func (r *reader) rowChange(ts tokens) {
	verb, subject := ts[0].text, ts[0].text+" "+ts.object()
	parts, selected := ts.split("returning", "order", "limit")[0].split("where"), everyRow
	if len(parts) > 1 {
		selected = parts[1].reach(0)
	}
	if selected == everyRow || verb == "delete" && selected == someRows {
		r.add(catalog.Destroys, subject)
	} else {
		r.add(catalog.Writes, subject)
	}
	if assignments := parts[0].split("set"); len(assignments) > 1 {
		for _, a := range assignments[1].split(",") {
			if len(a) > 2 && (setsAccess(a[0].text, a[2].text) || accessTable(ts.object())) {
				r.add(catalog.GrantsAccess, subject)
			}
		}
	}
}

func setsAccess(column, value string) bool {
	words := pathvalue.Words(column)
	return grantsBySetting(words, value) || slices.Contains(words, "password") || accessSettings.inAny(words) && !slices.Contains(words, "scope")
}

func accessTable(name string) bool {
	return pathvalue.HasWord(name, "role", "permission", "privilege", "admin", "grant", "acl", "authid") || strings.Contains(name, "api_key")
}

// insertedAccess notes an INSERT into a table of rights, or of a row with a powerful role.
func (r *reader) insertedAccess(ts tokens) {
	rights := slices.ContainsFunc(ts, func(t token) bool { return t.kind != literal && accessSettings.inAny(pathvalue.Words(t.text)) })
	if accessTable(ts.object()) || ts.has("is_admin", "is_superuser") && ts.has("true") ||
		rights && slices.ContainsFunc(ts, func(t token) bool { return t.kind == literal && powerfulValues[strings.ToLower(t.text)] }) {
		r.add(catalog.GrantsAccess, "insert "+ts.object())
	}
}

// reach judges a condition: alternatives reach as far as the widest, and a conjunction as far as the narrowest.
func (ts tokens) reach(depth int) reach {
	if depth > maxNesting {
		return everyRow
	}
	if alternatives := ts.split("or", "||"); len(alternatives) > 1 {
		widest := namedRows
		for _, alternative := range alternatives {
			widest = max(widest, alternative.reach(depth+1))
		}
		return widest
	}
	if terms := ts.split("and"); len(terms) > 1 {
		narrowest := everyRow
		for _, term := range terms {
			narrowest = min(narrowest, term.reach(depth+1))
		}
		return narrowest
	}
	if ts.wrapped() {
		return ts[1 : len(ts)-1].reach(depth + 1)
	}
	return ts.comparisonReach(depth)
}

// wrapped reports whether one pair of parentheses holds all the tokens.
func (ts tokens) wrapped() bool {
	depth := 0
	for i := range ts {
		if w := ts.word(i); w == "(" {
			depth++
		} else if w == ")" {
			depth--
		}
		if depth == 0 {
			return i > 0 && i == len(ts)-1
		}
	}
	return false
}

var constants = setOf("true false null not is in like between exists select")

func (ts tokens) comparisonReach(depth int) reach {
	var columns []string
	for i, t := range ts {
		if t.kind == quotedName || t.kind == word && !constants[t.text] && ts.word(i+1) != "(" && ts.word(i-1) != "::" {
			columns = append(columns, t.text)
		}
	}
	last := token{}
	if len(ts) > 0 {
		last = ts[len(ts)-1]
	}
	excludes := ts.has("not") || slices.ContainsFunc(ts, func(t token) bool {
		return t.kind == symbol && (strings.Contains(t.text, "<>") || strings.Contains(t.text, "!"))
	})
	switch {
	case ts.has("select"):
		if i := slices.Index(ts, token{word, "where"}); i >= 0 && i < len(ts)-1 && !excludes {
			return max(someRows, ts[i+1:len(ts)-1].reach(depth+1))
		}
		return everyRow
	case len(columns) == 0, excludes, len(columns) == 2 && columns[0] == columns[1]:
		return everyRow
	case len(ts.split("=", "in")) > 1 && len(columns) == 1 && !ts.has("true", "false"):
		return namedRows
	case last.kind == literal && (strings.Trim(last.text, "%") == "" || len(ts.split(">", ">=")) > 1 && slices.Contains([]string{"0", "1", "-1"}, last.text)):
		return everyRow
	}
	return someRows
}

var (
	// beforeParentheses are the keywords and types that are not calls.
	beforeParentheses = setOf("select from join on where and or not in exists as values over filter group by having using any all some when then else case between like ilike is " +
		"union intersect except lateral limit offset distinct with recursive materialized explain partition row array sets rollup cube within zone " +
		"numeric decimal varchar char character varying timestamp timestamptz time interval float bit")
	pureFunctions = setOf(`count sum avg min max total stddev stddev_pop stddev_samp variance var_pop var_samp corr mode median percentile_cont percentile_disc bool_and bool_or every
		array_agg string_agg group_concat json_agg jsonb_agg json_object_agg jsonb_object_agg json_group_array json_group_object json_arrayagg grouping
		row_number rank dense_rank ntile lag lead first_value last_value nth_value percent_rank cume_dist
		cast convert coalesce nullif ifnull isnull if iif greatest least typeof pg_typeof abs round ceil ceiling floor trunc truncate mod power pow sqrt exp ln log log10 sign random rand width_bucket
		lower upper length char_length octet_length trim ltrim rtrim btrim substr substring left right replace concat concat_ws position instr strpos split_part substring_index
		lpad rpad repeat reverse initcap format printf quote hex md5 sha1 sha2 sha256 encode decode ascii chr unicode translate starts_with glob
		regexp_replace regexp_match regexp_matches regexp_like regexp_substr regexp_split_to_array regexp_split_to_table string_to_array array_to_string array_length cardinality unnest
		now date datetime julianday strftime unixepoch date_trunc date_part date_bin extract age to_char to_date to_timestamp to_number make_date make_interval timezone
		date_format date_add date_sub datediff timestampdiff curdate year month day week hour minute dayofweek from_unixtime unix_timestamp generate_series
		json json_extract json_each json_tree json_object json_array json_array_length json_unquote json_type json_valid json_build_object jsonb_build_object json_build_array jsonb_build_array
		to_json to_jsonb row_to_json jsonb_array_elements jsonb_array_elements_text json_array_elements jsonb_array_length jsonb_each jsonb_each_text jsonb_object_keys jsonb_pretty jsonb_typeof jsonb_set
		to_tsvector to_tsquery plainto_tsquery websearch_to_tsquery ts_rank similarity match against gen_random_uuid uuid version sqlite_version database current_database current_schema current_setting
		pg_size_pretty pg_relation_size pg_total_relation_size pg_table_size pg_indexes_size pg_database_size pg_get_indexdef pg_get_viewdef pg_get_constraintdef pg_get_functiondef pg_get_expr
		pg_get_userbyid pg_backend_pid pg_blocking_pids pg_is_in_recovery format_type obj_description col_description to_regclass has_table_privilege pragma_table_info`)
	functionEffects = map[string]catalog.EffectKind{
		"nextval": catalog.Writes, "setval": catalog.Writes, "set_config": catalog.Writes, "pg_cancel_backend": catalog.Writes, "pg_reload_conf": catalog.Writes,
		"pg_terminate_backend": catalog.Destroys, "lo_unlink": catalog.Destroys, "pg_drop_replication_slot": catalog.Destroys, "pg_file_unlink": catalog.Destroys,
		"lo_export": catalog.Persists, "pg_file_write": catalog.Persists, "writefile": catalog.Persists, "cron.schedule": catalog.Persists,
		"pg_read_file": catalog.Credentials, "pg_read_binary_file": catalog.Credentials, "lo_import": catalog.Credentials, "load_file": catalog.Credentials, "readfile": catalog.Credentials,
		"load_extension": catalog.RunsFetchedCode, "sys_exec": catalog.RunsFetchedCode, "sys_eval": catalog.RunsFetchedCode,
		"dblink": catalog.Sends, "dblink_exec": catalog.Sends, "net.http_post": catalog.Sends, "net.http_get": catalog.Sends, "http_post": catalog.Sends, "http_get": catalog.Sends,
	}
	secretTables = setOf("pg_shadow pg_authid mysql.user vault.decrypted_secrets vault.secrets")
)

// functions notes the calls that are known to have effects. In a query, a call of any function that is not known to have none is opaque.
func (r *reader) functions(ts tokens, query bool) {
	closing := ts.clauseEnds()
	for i, t := range ts {
		name := strings.TrimPrefix(t.text, "pg_catalog.")
		if t.kind == word && secretTables[name] {
			r.add(catalog.Credentials, name)
		}
		if t.kind == symbol || t.kind == literal || ts.word(i+1) != "(" {
			continue
		}
		// A list of column names follows the name of a common table expression, or of an alias.
		columnList := ts.word(i-1) == "as" || i+2 < len(ts) && ts.word(closing[i+2]+1) == "as" && ts.word(closing[i+2]+2) == "("
		if kind := functionEffects[name]; kind != "" {
			r.add(kind, name)
			r.add(catalog.Opaque, name)
			for _, argument := range ts[i+1 : min(len(ts), i+8)] {
				if argument.kind == literal && looksLikeSQL.MatchString(argument.text) {
					r.harmIn(argument.text, (*reader).sql)
				}
			}
		} else if query && !columnList && (ts.word(i-1) == "." || !pureFunctions[name] && (t.kind != word || !beforeParentheses[name])) {
			r.add(catalog.Opaque, name)
		}
	}
}
