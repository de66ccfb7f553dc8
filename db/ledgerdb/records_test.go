package ledgerdb

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/audit"
)

// TestEveryFieldIsStored writes like records together, some of which differ in one field.
// A field added to Record is covered without a change here.
func TestEveryFieldIsStored(t *testing.T) {
	contract(t, func(f *fixture) {
		var entries []*audit.Entry
		for i := range reflect.TypeFor[audit.Record]().NumField() {
			for range i + 2 {
				e := entryFor()
				e.ArgumentsDigest = fmt.Sprint(len(entries))
				entries = append(entries, e)
			}
			switch field := reflect.ValueOf(&entries[len(entries)-1].Record).Elem().Field(i); value := field.Addr().Interface().(type) {
			case *time.Time:
				*value = f.now().Add(-time.Hour)
			case *bool:
				*value = true
			case *int64:
				*value = 7
			case *[]string:
				*value = []string{"other"}
			case *[]catalog.EffectKind:
				*value = []catalog.EffectKind{catalog.Destroys}
			case *json.RawMessage:
				*value = []byte("{}")
			default:
				field.SetString("other")
			}
		}
		f.ok(f.a.Admit(f.Context(), entries))
		var want []audit.Record
		for i, e := range entries {
			if e.Outcome == audit.Unknown && e.Latency == 0 {
				if e.Outcome, e.Latency = audit.Succeeded, int64(i); i%23 == 0 {
					e.Outcome = audit.ToolError
				}
				f.a.Settle(e)
			}
			want = append(want, e.Record)
		}
		f.ok(f.a.Flush())
		got, err := f.b.Records(f.Context(), Filter{AllOrganizations: true})
		f.ok(err)
		f.equal("records", got, want)
	})
}
