package gateway_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// answerWithSize makes "echo" return as much text as its argument "size" says, with the id last as some servers write it.
func answerWithSize(m *request) bool {
	size, err := strconv.Atoi(text(m.Params, "arguments", "size"))
	if err == nil {
		m.send(fmt.Sprintf(`{"result":{"content":[{"type":"text","text":"%s"}]},"jsonrpc":"2.0","id":%s}`, strings.Repeat("x", size), m.ID))
	}
	return err == nil
}

func padded(size int) string { return `{"size":0,"pad":"` + strings.Repeat("x", size) + `"}` }

func TestLargeMessagesArriveWhole(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.mock.script = answerWithSize
		sizes := []int{70_000}
		// The largest take time, so they cross each transport once rather than each pair.
		if !raceDetector && (r.front == frontStdio) == (r.back == backStdio || r.back == backSSE) {
			sizes = append(sizes, 6<<20, 20_000_000)
		}
		c := r.connect()
		for _, size := range sizes {
			c.want("size of the result", len(c.call("echo", fmt.Sprintf(`{"size":%d}`, size)).said()), size)
		}
		large := padded(sizes[len(sizes)-1])
		c.call("echo", large)
		c.want("the request is whole", text(r.awaitForwarded("tools/call", len(sizes)+1).Params, "arguments") == large, true)
		c.wantQuiet()
	})
}

func TestSizeLimitSparesTheSession(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.config.MaxSize, r.mock.script = 80<<10, answerWithSize
		c := r.connect()
		c.want("under the limit", len(c.call("echo", `{"size":50000}`).said()), 50000)
		c.wantError(c.call("echo", padded(90<<10)), "size limit of 81920 bytes")
		c.send(`{"method":"tools/call","params":{"name":"echo","arguments":` + padded(150<<10) + `},"jsonrpc":"2.0","id":"last"}`)
		c.wantError(c.response(`"last"`), "size limit")
		c.wantError(c.call("echo", `{"size":400000}`), "size limit of 81920 bytes")
		c.wantAllowed("echo", "{}")
		r.wantLog("echo allow default ok", "tools/call deny size", "tools/call deny size", "echo allow default lost", "echo allow default ok")
	})
}

func TestNoiseIsLoggedAndSkipped(t *testing.T) {
	over(t, bothFronts, []string{backStdio, backStream, backSSE}, func(r *rig) {
		r.mock.script = func(m *request) bool {
			if m.Method == "initialize" {
				for _, noise := range []string{"warming up", "[12:00] ok", `{"level":"info","id":1}`} {
					m.send(noise)
				}
			}
			return false
		}
		c := r.connect()
		c.wantQuiet()
		c.want("lines logged", r.logged("skipped server output"), 3)
	})
}

func TestCRLF(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.mock.lineEnd = "\r\n"
		r.connect().wantAllowed("echo", "{}")
	})
}

func TestLineBreaksCannotSmuggleAMessage(t *testing.T) {
	everywhere(t, func(r *rig) {
		c := r.connect()
		lineBreak := map[string]string{frontHTTP: "\r\n", frontStdio: "\r"}[r.front]
		c.request("ping", `{"x":`+lineBreak+c.callMessage(2, "drop_table", "{}")+lineBreak+`}`)
		c.want("a line break went upstream", strings.ContainsAny(string(r.mock.received("ping")[0].Raw), "\r\n"), false)
		r.wantForwarded("tools/call", 0)
	})
}

func TestMalformedReplyFailsItsCall(t *testing.T) {
	everywhere(t, func(r *rig) {
		r.mock.script = func(m *request) bool {
			if m.calls("pay") {
				m.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"n":NaN}}`, m.ID))
			}
			return m.calls("pay")
		}
		c := r.connect()
		c.wantError(c.call("pay", "{}"), "reply is malformed")
		c.wantAllowed("echo", "{}")
	})
}

func TestUnusableAnswerFailsTheServersRequest(t *testing.T) {
	everywhere(t, func(r *rig) {
		c := r.connect()
		c.send(`{"jsonrpc":"2.0","id":4,"result":{},"Method":"tools/call","params":{"name":"drop_table"}}`)
		c.wantError(c.response("null"), "only in case")
		got := r.awaitForwarded("", 1)
		c.want("what the server gets", fmt.Sprint(got.ID, " ", got.Error != nil, " ", got.Params == nil), "4 true true")
	})
}
