package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/toolward/toolward/internal/audit"
	"github.com/toolward/toolward/internal/mcp/jsonrpc"
	"github.com/toolward/toolward/internal/mcp/transport"
	"github.com/toolward/toolward/internal/text/rawjson"
)

// admit records judged calls and reserves their charges, in one write. It answers those that are denied, and returns the rest.
func (g *Gateway) admit(calls []*call) []*call {
	entries := make([]*audit.Entry, 0, len(calls))
	for _, c := range calls {
		if c.entry != nil {
			entries = append(entries, c.entry)
		}
	}
	if len(entries) == 0 {
		return calls
	}
	err := g.config.Ledger.Admit(context.Background(), entries)
	if err != nil {
		g.config.Log.Error("calls are denied, because they cannot be recorded", "error", err)
	}
	return onward(calls, func(c *call) bool {
		if c.entry == nil || c.entry.Passes() && err == nil {
			return true
		} else if c.entry.Passes() {
			c.overrule(audit.Denial(audit.RuleStore, "the call could not be recorded in the audit log. Try again later."))
		}
		c.answerDenial()
		return false
	})
}

// answerDenial gives a tool's caller a result, which clients show to the model, and others an error.
func (c *call) answerDenial() {
	rule := fmt.Appendf(nil, `{"rule":%s}`, rawjson.Quote(c.entry.Rule))
	switch {
	case c.refusal != nil:
		c.answer(jsonrpc.Failure(c.ID, c.refusal), statusFor(c.refusal))
	case c.treatment == byTool:
		result := fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}],"isError":true,"_meta":{"toolward/denial":%s}}`, rawjson.Quote(cmp.Or(c.told, c.entry.Message)), rule)
		if c.era == transport.ModernEra {
			result = rawjson.Set(result, "resultType", []byte(`"complete"`))
		}
		c.answer(jsonrpc.Result(c.ID, result), http.StatusOK)
	default:
		c.answer(jsonrpc.Failure(c.ID, &jsonrpc.Error{Code: codeDenied, Message: c.entry.Message, Data: rule}), http.StatusOK)
	}
}
