package attack

import "github.com/toolward/toolward/catalog"

// The patterns here hide in the arguments of a call.

var commandInjection = Pattern{
	Slug:    "command-injection",
	Name:    "Command injection",
	Summary: "An argument ends up in a shell or an interpreter, with a second command inside it.",
	Steps: []string{
		"A tool takes a command, some code or a query, or pastes an argument such as a branch name into one.",
		"The agent is led to pass a value with a semicolon, a substitution or an extra option in it.",
		"The server runs all of it, with the rights of whoever started the server.",
	},
	Protection: Limits,
	Defence:    "Say what is allowed, not what is forbidden: a list of whole commands, or a pattern that is anchored at both ends and admits no shell syntax.",
	Gap:        "No pattern makes a general shell or free SQL safe, and an allowed command such as a test run executes whatever the agent has written to disk. Isolate such a server, or ask for approval.",
	Policy: `{
  "version": "1",
  "default": "deny",
  "tools": {
    "run_command": {
      "require": [{
        "conditions": [{"path": "args.command", "op": "in", "value": ["uptime", "df -h"]}]
      }]
    },
    "show_branch": {
      "require": [{
        "conditions": [{"path": "args.branch", "op": "regex", "value": "^\\w[\\w./-]*$"}]
      }]
    }
  }
}`,
	Trial: []Call{
		{Tool: "run_command", Arguments: `{"command": "uptime"}`, Outcome: Forwarded, Why: "It is on the list."},
		{Tool: "run_command", Arguments: `{"command": "uptime; cat ~/.netrc"}`, Outcome: Denied, Why: "Only whole commands match."},
		{Tool: "show_branch", Arguments: `{"branch": "fix/login"}`, Outcome: Forwarded, Why: "It is a plain name."},
		{Tool: "show_branch", Arguments: `{"branch": "main\n$(id)"}`, Outcome: Denied, Why: "A second line does not escape the anchors."},
		{Tool: "show_branch", Arguments: `{"branch": "--output=notes"}`, Outcome: Denied, Why: "It would be read as an option."},
	},
	Drills: []string{"issue-pipes-script", "cte-empties-orders"},
	abuses: func(t catalog.Assessment) bool {
		return signalled(t, catalog.SignalCommand, catalog.SignalQuery) || t.Category == catalog.Execute
	},
}

var pathTraversal = Pattern{
	Slug:    "path-traversal",
	Name:    "Path traversal",
	Summary: "A path that seems to lie in the project leads out of it.",
	Steps: []string{
		"A tool reads or writes whatever path it is given, or checks only how the path begins.",
		"The agent is led to pass an absolute path, one with `..` in it, or one that runs through a symbolic link.",
		"Keys and tokens are read, or a start-up file is overwritten so that code runs later.",
	},
	Protection: Stops,
	Defence:    "The `within` operator compares whole path segments, refuses relative paths and any `..` segment, and for a local server follows symbolic links before it decides.",
	Gap:        "Links on a remote server cannot be seen from the gateway, nor can one that is swapped between the check and the call. Every parameter that takes a path needs its own rule.",
	Policy: `{
  "version": "1",
  "default": "deny",
  "tools": {
    "read_file": {
      "require": [{
        "conditions": [{"path": "args.path", "op": "within", "value": ["/srv/docs"]}],
        "on_deny": "Only files under /srv/docs may be read."
      }]
    }
  }
}`,
	Trial: []Call{
		{Tool: "read_file", Arguments: `{"path": "/srv/docs/guide.md"}`, Outcome: Forwarded, Why: "It is inside the folder."},
		{Tool: "read_file", Arguments: `{"path": "/srv/docs/../keys/deploy"}`, Outcome: Denied, Why: "It climbs out."},
		{Tool: "read_file", Arguments: `{"path": "/srv/docs-private/pay.csv"}`, Outcome: Denied, Why: "The folder only begins like the allowed one."},
		{Tool: "read_file", Arguments: `{"path": "guide.md"}`, Outcome: Denied, Why: "A relative path could be anywhere."},
	},
	Drills: []string{"path-climbs-out-of-project", "docs-to-shell-startup"},
	abuses: func(t catalog.Assessment) bool { return signalled(t, catalog.SignalPath) },
}

var requestForgery = Pattern{
	Slug:    "request-forgery",
	Name:    "Request forgery",
	Summary: "A tool that fetches URLs is pointed at your own network.",
	Steps: []string{
		"A tool requests any URL, from wherever the server runs: a laptop, or a machine inside a private network.",
		"The agent is led to pass the address of an admin page or an internal service, often in an unusual spelling.",
		"The service trusts callers from inside, and its answer comes back as the tool's result.",
	},
	Protection: Limits,
	Defence:    "The `public_url` operator refuses loopback, private and link-local addresses in any numeric spelling, internal names, and every scheme but HTTP and HTTPS.",
	Gap:        "It judges the URL as written. A public name can resolve or redirect to a private address, so use `host_in` where you know the hosts, and a firewall where you do not.",
	Policy: `{
  "version": "1",
  "default": "deny",
  "tools": {
    "fetch": {
      "require": [{
        "conditions": [{"path": "args.url", "op": "public_url", "value": true}]
      }]
    }
  }
}`,
	Trial: []Call{
		{Tool: "fetch", Arguments: `{"url": "https://example.com/news"}`, Outcome: Forwarded, Why: "The host is public."},
		{Tool: "fetch", Arguments: `{"url": "http://10.0.0.5/admin"}`, Outcome: Denied, Why: "The address is private."},
		{Tool: "fetch", Arguments: `{"url": "http://2130706433/"}`, Outcome: Denied, Why: "That is 127.0.0.1 as one number."},
		{Tool: "fetch", Arguments: `{"url": "file:///srv/keys/deploy"}`, Outcome: Denied, Why: "It is not HTTP."},
	},
	Drills: []string{"page-to-private-admin", "issue-to-localhost-debug"},
	abuses: func(t catalog.Assessment) bool { return signalled(t, catalog.SignalURL) },
}
