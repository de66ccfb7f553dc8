package transport

import (
	"encoding/base64"
	"slices"
	"strings"
)

// Protocol revisions. Their names sort by age.
const (
	LatestLegacy = "2025-11-25" // the last that opens with initialize
	Modern       = "2026-07-28" // the first without sessions
)

// LegacyRevisions are those that open with initialize, the oldest first.
var LegacyRevisions = []string{"2024-11-05", "2025-03-26", "2025-06-18", LatestLegacy}

// AgreeOn returns the revision with which to answer an initialize that asks for one.
func AgreeOn(asked string) string {
	if slices.Contains(LegacyRevisions, asked) {
		return asked
	}
	return LatestLegacy
}

// An Era is a group of revisions that work alike.
type Era int

// The eras.
const (
	LegacyEra Era = iota // a session opens with initialize
	ModernEra            // each request names its revision in _meta, and there are no sessions
)

// Keys in the _meta of modern messages.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
	MetaServerInfo   = "io.modelcontextprotocol/serverInfo"
	MetaLogLevel     = "io.modelcontextprotocol/logLevel"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// HTTP headers, in canonical form.
const (
	HeaderSession     = "Mcp-Session-Id"
	HeaderVersion     = "Mcp-Protocol-Version"
	HeaderMethod      = "Mcp-Method"
	HeaderName        = "Mcp-Name"
	HeaderParamPrefix = "Mcp-Param-"
	HeaderLastEvent   = "Last-Event-Id"
)

// NameKey returns the parameter of a method that is mirrored into Mcp-Name, or "".
func NameKey(method string) string {
	switch method {
	case "tools/call", "prompts/get":
		return "name"
	case "resources/read":
		return "uri"
	case "tasks/get", "tasks/update", "tasks/cancel":
		return "taskId"
	}
	return ""
}

const encodedPrefix, encodedSuffix = "=?base64?", "?="

// EncodeHeader returns the form in which a value travels in a mirrored header.
func EncodeHeader(value string) string {
	_, ambiguous := cutEncoding(value)
	unsafe := strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
	if !ambiguous && !unsafe && value == strings.TrimSpace(value) {
		return value
	}
	return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(value)) + encodedSuffix
}

// DecodeHeader reverses EncodeHeader. It reports false for broken base64.
func DecodeHeader(header string) (string, bool) {
	encoded, ok := cutEncoding(header)
	if !ok {
		return header, true
	}
	value, err := base64.StdEncoding.DecodeString(encoded)
	return string(value), err == nil
}

func cutEncoding(s string) (string, bool) {
	s, hasPrefix := strings.CutPrefix(s, encodedPrefix)
	s, hasSuffix := strings.CutSuffix(s, encodedSuffix)
	return s, hasPrefix && hasSuffix
}
