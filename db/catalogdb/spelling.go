package catalogdb

import (
	"context"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/search"
)

// countWords adds a server's words to the vocabulary, or with a sign of -1 takes them out.
func (w *writer) countWords(s state, sign int) {
	if !s.listed {
		return
	}
	var tools []string
	for _, t := range s.tools {
		if t.listed {
			tools = append(tools, t.Tool.Name)
		}
	}
	for _, word := range search.Vocabulary(s.summary, tools) {
		w.words[word] += sign
	}
}

func (w *writer) storeWords(ctx context.Context) error {
	var rows [][]any
	var lessUsed []string
	for _, word := range slices.Sorted(maps.Keys(w.words)) {
		if delta := w.words[word]; delta != 0 {
			if rows = append(rows, []any{word, search.Backwards(word), delta}); delta < 0 {
				lessUsed = append(lessUsed, word)
			}
		}
	}
	if err := insertRows(ctx, w.tx, `INSERT INTO search_words (word, backwards, uses)`,
		`ON CONFLICT (word) DO UPDATE SET uses = search_words.uses + excluded.uses`, rows, nil); err != nil {
		return err
	}
	return eachIn(ctx, w.tx, `DELETE FROM search_words WHERE uses <= 0 AND word`, "", lessUsed, func(db.Scanner) error { return nil })
}

// Respell returns a query's text with its misspellings corrected, for [search.Query.Respelled]. It is empty if none is seen.
func (c *Catalog) Respell(ctx context.Context, q search.Query) (string, error) {
	doubts, text := q.Doubts(), q.Text
	if len(doubts) == 0 {
		return "", nil
	}
	err := c.db.Read(ctx, func(tx *db.Tx) error {
		for _, doubt := range doubts {
			word, err := respell(ctx, tx, doubt)
			if err != nil {
				return err
			} else if word != "" {
				text = doubt.Replace(text, word)
			}
		}
		return nil
	})
	if text == q.Text {
		return "", err
	}
	return text, err
}

// afterAll follows any beginning's words in an index.
const afterAll = string(utf8.MaxRune)

// respell returns the word that was meant, or nothing. Its questions come cheapest first, and most words end at the first.
func respell(ctx context.Context, tx *db.Tx, doubt search.Doubt) (string, error) {
	last := doubt.Word
	if doubt.Last {
		last += afterAll
	}
	uses, err := db.Column[int](tx.QueryRow(ctx, `SELECT COALESCE(MAX(uses), 0) FROM search_words WHERE word BETWEEN $1 AND $2`, doubt.Word, last))
	if err != nil || uses >= search.Established {
		return "", err
	}
	beginning, end, typos := doubt.Ends()
	end, length := search.Backwards(end), utf8.RuneCountInString(doubt.Word)
	near, err := db.Collect(ctx, tx, func(row db.Scanner) (w search.Word, err error) {
		err = row.Scan(&w.Text, &w.Uses)
		return w, err
	}, `SELECT word, uses FROM search_words WHERE word BETWEEN $1 AND $2 AND length(word) BETWEEN $5 AND $6
		UNION ALL SELECT word, uses FROM search_words WHERE backwards BETWEEN $3 AND $4 AND length(word) BETWEEN $5 AND $6`,
		beginning, beginning+afterAll, end, end+afterAll, length-typos, length+typos)
	meant := doubt.Likeliest(near)
	if err != nil || !meant.Outnumbers(uses) {
		return "", err
	}
	// The vocabulary lacks the words of descriptions.
	mentions := 0
	for _, kind := range []search.Kind{search.Servers, search.Tools} {
		found, err := matchRows(ctx, tx, doubt.Clause(kind), 0, search.Established)
		if mentions += len(found); err != nil || !meant.Outnumbers(mentions) {
			return "", err
		}
	}
	return meant.Text, nil
}
