package transport

import (
	"errors"
	"fmt"

	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// The limits on all the pages of one list.
const (
	maxPages    = 1000
	maxListSize = 64 << 20
)

// A List is one that a server gives in pages.
type List struct {
	Method, Member    string
	MaxItems, MaxSize int // the most that are read, and their size in bytes
}

// ToolList is a server's list of tools.
var ToolList = List{Method: "tools/list", Member: "tools", MaxItems: 20_000, MaxSize: maxListSize}

// Read returns the items on every page, which it gets from ask by adding a cursor to params.
// With an error it returns those so far. A repeated cursor is an error, since the list may have more.
func (l List) Read(era Era, params []byte, ask func(params []byte) (page []byte, err error)) (items [][]byte, err error) {
	size, held, seen := 0, 0, map[string]bool{}
	for range maxPages {
		page, err := ask(params)
		if err != nil {
			return items, err
		}
		array, err := PageItems(page, l.Member)
		if err == nil && array == nil {
			err = fmt.Errorf("the result has no array of %s", l.Member)
		}
		if err != nil {
			return items, fmt.Errorf("%s: %w", l.Method, err)
		}
		for item := range rawjson.Elements(array) {
			if size += len(item); size > l.MaxSize {
				return items, fmt.Errorf("the list is larger than %d MiB", l.MaxSize>>20)
			}
			if len(items) == l.MaxItems {
				return items, fmt.Errorf("the list has more than %s %s", plain.Number(l.MaxItems), l.Member)
			}
			items = append(items, item)
		}
		// The items and the cursor hold on to their whole page.
		if held += len(page); held > maxListSize {
			return items, fmt.Errorf("the list is larger than %d MiB", maxListSize>>20)
		}
		next := era.NextCursor(page)
		if next == nil {
			return items, nil
		} else if seen[string(next)] {
			return items, errors.New("the server repeated a page cursor")
		}
		seen[string(next)], params = true, rawjson.Set(params, "cursor", next)
	}
	return items, fmt.Errorf("the list has more than %s pages", plain.Number(maxPages))
}

// PageItems returns the array in one page of a list, or nil if it has none. It may be null, which is how Go servers write an empty one.
func PageItems(page []byte, member string) (array []byte, err error) {
	var cursor []byte
	if err := rawjson.Pick(page, rawjson.Into(member, &array), rawjson.Into("nextCursor", &cursor)); err != nil {
		return nil, fmt.Errorf("the server's list is ambiguous: %w", err)
	}
	if !rawjson.IsObject(page) || !rawjson.IsNull(array) && !rawjson.IsArray(array) {
		return nil, fmt.Errorf("the result has no array of %s", member)
	}
	return array, nil
}

// NextCursor returns the cursor of the page after this one, or nil on the last. Only in the modern era is the empty string a cursor.
func (e Era) NextCursor(page []byte) []byte {
	cursor := rawjson.Get(page, "nextCursor")
	if rawjson.IsNull(cursor) || e == LegacyEra && string(cursor) == `""` {
		return nil
	}
	return cursor
}
