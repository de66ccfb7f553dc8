package jsonrpc

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/toolward/toolward/internal/text/rawjson"
)

// Error codes of JSON-RPC and of MCP.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
	CodeOpenURL            = -32042 // legacy: the person must open a link first
)

// An Error is the error member of a response.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// Errorf returns an Error with a formatted message.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return fmt.Sprintf("%s (code %d)", e.Message, e.Code) }

func decodeError(data []byte) *Error {
	e := new(Error)
	if json.Unmarshal(data, e) != nil {
		return Errorf(CodeInternal, "%.200s", data)
	}
	return e
}

// Request returns a request, or a notification if id is empty. Params may be nil.
func Request(id ID, method string, params []byte) []byte {
	data := []byte(`{"jsonrpc":"2.0",`)
	if id != "" {
		data = fmt.Appendf(data, `"id":%s,`, id)
	}
	data = fmt.Appendf(data, `"method":%s`, rawjson.Quote(method))
	if params != nil {
		data = fmt.Appendf(data, `,"params":%s`, params)
	}
	return append(data, '}')
}

// Result returns a successful response.
func Result(id ID, result []byte) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
}

// Failure returns an error response. An empty id is written as null.
func Failure(id ID, e *Error) []byte {
	body := fmt.Appendf(nil, `{"code":%d,"message":%s}`, e.Code, rawjson.Quote(e.Message))
	if e.Data != nil {
		body = rawjson.Set(body, "data", e.Data)
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, cmp.Or(id, "null"), body)
}
