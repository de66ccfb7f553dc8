package catalogdb

import (
	"cmp"
	"context"
	"slices"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

type serverRow struct {
	id         int64
	slug       string
	listed     bool
	classifier string
	summary    catalog.Summary
}

const serverColumns = "id, slug, listed, classifier, summary"

func scanServerRow(row db.Scanner) (s serverRow, err error) {
	err = row.Scan(&s.id, &s.slug, &s.listed, &s.classifier, db.JSON(&s.summary))
	return s, err
}

func loadServer(ctx context.Context, q db.Querier, id int64) (serverRow, error) {
	return scanServerRow(q.QueryRow(ctx, `SELECT `+serverColumns+` FROM servers WHERE id = $1`, id))
}

// findServer returns the listed server that has this slug, or into which the one that had it was merged.
func findServer(ctx context.Context, q db.Querier, slug string) (serverRow, error) {
	return scanServerRow(q.QueryRow(ctx, `SELECT `+serverColumns+` FROM servers
		WHERE listed AND id = (SELECT COALESCE(merged_into, id) FROM servers WHERE slug = $1)`, db.Text(slug)))
}

type toolRow struct {
	catalog.Entry
	base                           catalog.Assessment // before the override, and from the definition alone
	id, definitionID, assessmentID int64
	position                       int
	listed                         bool
}

// correct sets the tool's assessment from its base, its code and its override, which may be nil.
func (t *toolRow) correct(o *catalog.Override) {
	if t.Assessment = t.base; o != nil {
		t.Assessment = t.base.Corrected(*o)
	}
	t.Assessment = t.WithCode(t.Code)
}

// toolColumns and toolTables select what scanToolRow reads.
const (
	toolColumns = "t.id, t.slug, t.listed, t.position, t.definition_id, t.assessment_id, t.override, t.code, d.definition, a.assessment"
	toolTables  = "tools t JOIN definitions d ON d.id = t.definition_id JOIN assessments a ON a.id = t.assessment_id"
)

func scanToolRow(row db.Scanner) (t toolRow, err error) {
	var override *catalog.Override
	var definition []byte
	if err := row.Scan(&t.id, &t.Slug, &t.listed, &t.position, &t.definitionID, &t.assessmentID, db.JSON(&override), db.JSON(&t.Code), &definition, db.JSON(&t.base)); err != nil {
		return t, err
	}
	t.correct(override)
	t.Tool, err = catalog.ParseTool(definition)
	return t, err
}

// A state is a server's rows: its summary, its texts, and its tools both present and former.
type state struct {
	serverRow
	tools []toolRow
	texts []catalog.TextEntry
}

func loadState(ctx context.Context, q db.Querier, server serverRow) (state, error) {
	return loadStateWhere(ctx, q, server, "")
}

func loadStateWhere(ctx context.Context, q db.Querier, server serverRow, condition string) (state, error) {
	tools, err := db.Collect(ctx, q, scanToolRow, `SELECT `+toolColumns+` FROM `+toolTables+` WHERE t.server_id = $1`+condition, server.id)
	slices.SortFunc(tools, func(a, b toolRow) int { return cmp.Or(a.position-b.position, cmp.Compare(a.id, b.id)) })
	s := state{serverRow: server, tools: tools}
	if err == nil && server.summary.Observed != nil {
		err = q.QueryRow(ctx, `SELECT texts FROM servers WHERE id = $1`, server.id).Scan(db.JSON(&s.texts))
	}
	return s, err
}

func (s state) record() catalog.Record {
	r := catalog.Record{Summary: s.summary, Tools: make([]catalog.Entry, 0, len(s.tools)), Texts: s.texts}
	for _, t := range s.tools {
		if t.listed {
			r.Tools = append(r.Tools, t.Entry)
		}
	}
	return r
}

// loadRecord leaves out former tools, which add up without limit.
func loadRecord(ctx context.Context, q db.Querier, server serverRow) (catalog.Record, error) {
	s, err := loadStateWhere(ctx, q, server, ` AND t.listed`)
	return s.record(), err
}

// Record returns a server with its tools, or [db.ErrNotFound].
// Its slug is not the one asked for if that server was merged into this one.
func (c *Catalog) Record(ctx context.Context, slug string) (record catalog.Record, err error) {
	if err := c.reserve(ctx, weighRecord, slug); err != nil {
		return record, err
	}
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		server, err := findServer(ctx, tx, slug)
		if err != nil {
			return err
		}
		record, err = loadRecord(ctx, tx, server)
		return err
	})
	return record, err
}

// Summary is [Catalog.Record] without the tools.
func (c *Catalog) Summary(ctx context.Context, slug string) (catalog.Summary, error) {
	server, err := findServer(ctx, c.db, slug)
	return server.summary, err
}

// Tool returns one of a server's current tools, or [db.ErrNotFound].
func (c *Catalog) Tool(ctx context.Context, serverSlug, toolSlug string) (summary catalog.Summary, entry catalog.Entry, err error) {
	if err := c.reserve(ctx, weighTool, serverSlug, toolSlug); err != nil {
		return summary, entry, err
	}
	err = c.db.Read(ctx, func(tx *db.Tx) error {
		server, err := findServer(ctx, tx, serverSlug)
		if err != nil {
			return err
		}
		t, err := scanToolRow(tx.QueryRow(ctx, `SELECT `+toolColumns+` FROM `+toolTables+`
			WHERE t.server_id = $1 AND t.slug = $2 AND t.listed`, server.id, db.Text(toolSlug)))
		summary, entry = server.summary, t.Entry
		return err
	})
	return summary, entry, err
}
