package jsonrpc

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestLineLimit(t *testing.T) {
	for _, limit := range []int{100, 64 << 10, 200 << 10} {
		full := strings.Repeat("x", limit)
		r := NewLineReader(strings.NewReader(full+"\r\n"+full+"y\n"+`{"result":{"id":1,"t":"`+full+full+`"},"id":2}`+"\nlast"), limit)
		var got []string
		for line, err := r.Read(); !errors.Is(err, io.EOF); line, err = r.Read() {
			if tooLarge, ok := errors.AsType[*TooLargeError](err); ok {
				got = append(got, "too large "+string(tooLarge.ID))
			} else {
				got = append(got, fmt.Sprint(len(line)))
			}
		}
		if diff := cmp.Diff([]string{fmt.Sprint(limit), "too large ", "too large 2", "4"}, got); diff != "" {
			t.Errorf("limit %d: %s", limit, diff)
		}
	}
}

func TestEvents(t *testing.T) {
	stream := "\xef\xbb\xbfid: e1\r\ndata:\r\n\r\n: comment\n\nretry: 20\ndata: {\ndata:}\n\nevent: other\ndata: x\n\n" +
		"data: 123456\ndata: 123456\n\n" + string(AppendEvent(nil, "e2", []byte("[]"))) + "id: e3\ndata: cut off"
	r := NewEventReader(iotest.OneByteReader(strings.NewReader(stream)), 10)
	var got []string
	for event, err := r.Read(); !errors.Is(err, io.EOF); event, err = r.Read() {
		got = append(got, fmt.Sprintf("%s %q %v %v", r.LastID, event.Data, event.IsMessage(), err != nil))
	}
	want := []string{`e1 "" false false`, `e1 "{\n}" true false`, `e1 "x" false false`, `e1 "" false true`, `e2 "[]" true false`}
	if diff := cmp.Diff(want, got); diff != "" || r.LastID != "e2" || r.Retry != 20*time.Millisecond {
		t.Errorf("last id %q, retry %v\n%s", r.LastID, r.Retry, diff)
	}
}

// FuzzEvents checks that any stream is read to its end, within the limit.
func FuzzEvents(f *testing.F) {
	f.Add("id: 1\ndata: {\"id\":1}\n\nretry: x\ndata\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		r := NewEventReader(strings.NewReader(stream), 32)
		for event, err := r.Read(); !errors.Is(err, io.EOF); event, err = r.Read() {
			if len(event.Data) > 32 {
				t.Fatalf("%d bytes of data", len(event.Data))
			}
		}
	})
}
