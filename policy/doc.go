// Package policy reads, writes and evaluates policy.json, the file that says
// which of an MCP server's tools an agent may call, and how.
//
// A [Document] is the file as data, to build or edit. A [Policy] is its
// compiled form, which judges calls. Evaluation does no I/O and reads no clock:
// a [Decision] names the counts to charge, and keeping them is the caller's job.
package policy
