package gateway_test

import (
	"fmt"
	"strings"
	"testing"
)

const opening = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}
{"jsonrpc":"2.0","method":"notifications/initialized"}`

// pipe sends a handshake and the lines in one write, and ends the input.
func (c *client) pipe(lines ...string) {
	c.send(opening + "\n" + strings.Join(lines, "\n"))
	must(c, c.stdin.Close())
}

func TestPipedRequestsFollowTheHandshake(t *testing.T) {
	over(t, []string{frontStdio}, allBacks, func(r *rig) {
		r.useTool("drop_table", `{"action":"deny"}`)
		r.mock.script = func(m *request) bool {
			if m.Method == "initialize" {
				<-r.mock.release
			}
			return false
		}
		c := r.dial("local")
		c.pipe(c.callMessage(1, "drop_table", "{}"), "["+c.callMessage(2, "echo", `{"message":"batched"}`)+"]")
		r.awaitForwarded("initialize", 1)
		c.want("a call was judged before the handshake ended", len(r.records()) > 0, false)
		close(r.mock.release)
		c.want("the first reply's id", c.next().get("id"), "0")
		c.wantDenial(c.response(1), "action")
		c.want("the batch ran", strings.Contains(c.next().String(), "batched"), true)
		must(r, <-c.ended)
	})
}

func TestCallsOutliveTheInput(t *testing.T) {
	over(t, []string{frontStdio}, allBacks, func(r *rig) {
		r.useTool("pay", `{"action":"require_approval"}`)
		c := r.dial("local")
		c.pipe(c.callMessage(1, "slow", `{"n":1}`), c.callMessage(2, "pay", "{}"))
		r.awaitForwarded("tools/call", 1)
		c.want("it stopped serving with a call in flight", len(c.ended) > 0, false)
		close(r.mock.release)
		c.want("the slow call's result", c.response(1).said(), `{"n":1}`)
		c.wantError(c.response(2), "closed the gateway's input")
		must(r, <-c.ended)
		r.wantForwarded("tools/call", 1)
	})
}

func TestServerThatDiesAfterTheInputEndsIsAFailure(t *testing.T) {
	over(t, []string{frontStdio}, []string{backStdio}, func(r *rig) {
		c := r.dial("local")
		c.pipe(c.callMessage(1, "slow", "{}"))
		r.awaitForwarded("tools/call", 1)
		r.mock.forget()
		c.wantError(c.response(1), "the server exited")
		c.want("why it ends", fmt.Sprint(<-c.ended), "the server exited (exit status 1)")
	})
}
