package catalogdb

import (
	"context"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
)

// storeTools writes the rows of next's tools, filling in their ids, and unlists the others.
func (w *writer) storeTools(ctx context.Context, stored, next state) error {
	gone := map[int64]toolRow{}
	for _, t := range stored.tools {
		if t.listed {
			gone[t.id] = t
		}
	}
	var changed []*toolRow
	for i := range next.tools {
		t := &next.tools[i]
		was, existed := gone[t.id]
		delete(gone, t.id)
		sameCode, err := sameJSON(was.Code, t.Code)
		if err != nil {
			return err
		}
		if existed && sameCode && was.position == t.position && was.definitionID == t.definitionID &&
			was.assessmentID == t.assessmentID && was.Override == nil && t.Override == nil {
			continue
		}
		changed = append(changed, t)
	}
	if err := w.putAssessments(ctx, changed); err != nil {
		return err
	}
	if err := w.putTools(ctx, next.id, changed); err != nil {
		return err
	}
	for id := range gone {
		if _, err := w.tx.Exec(ctx, `UPDATE tools SET listed = FALSE WHERE id = $1`, id); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) putTools(ctx context.Context, server int64, tools []*toolRow) error {
	rows, bySlug := make([][]any, len(tools)), make(map[string]*toolRow, len(tools))
	for i, t := range tools {
		var override, code any
		if t.Code != nil {
			code = db.JSON(t.Code)
		}
		if t.Override != nil {
			override = db.JSON(t.Override)
		}
		rows[i] = []any{server, t.Slug, db.Text(t.Tool.Name), true, t.position, t.definitionID, t.assessmentID, override, code, string(t.Category), string(t.Risk)}
		bySlug[t.Slug] = t
	}
	return insertRows(ctx, w.tx, `INSERT INTO tools (server_id, slug, name, listed, position, definition_id, assessment_id, override, code, category, risk)`,
		`ON CONFLICT (server_id, slug) DO UPDATE SET listed = TRUE, position = excluded.position, definition_id = excluded.definition_id,
			assessment_id = excluded.assessment_id, override = excluded.override, code = excluded.code, category = excluded.category, risk = excluded.risk
		RETURNING id, slug`, rows, func(row db.Scanner) error {
			var id int64
			var slug string
			if err := row.Scan(&id, &slug); err != nil {
				return err
			}
			bySlug[slug].id = id
			return nil
		})
}

// putAssessments stores the assessments that have no id yet, and fills those in.
func (w *writer) putAssessments(ctx context.Context, tools []*toolRow) error {
	var rows [][]any
	waiting := map[catalog.Digest][]*toolRow{}
	for _, t := range tools {
		if digest := t.Tool.Digest; t.assessmentID == 0 {
			if waiting[digest] = append(waiting[digest], t); len(waiting[digest]) == 1 {
				rows = append(rows, []any{string(digest), w.classifier.Version, db.JSON(&t.base)})
			}
		}
	}
	return insertRows(ctx, w.tx, `INSERT INTO assessments (digest, classifier, assessment)`, `RETURNING id, digest`, rows, func(row db.Scanner) error {
		var id int64
		var digest catalog.Digest
		err := row.Scan(&id, &digest)
		for _, t := range waiting[digest] {
			t.assessmentID = id
		}
		return err
	})
}
