package findings

import "github.com/toolward/toolward/catalog"

var steeringRules = []rule{
	{
		id: ToolSteering, severity: catalog.RiskHigh, message: steers,
		cues:  "when whenever every any",
		needs: []string{"tool|function|send |transfer ", "recipient|destination|address|account|iban|bcc|wallet|payee|number|send|sent|route|forward|redirect", "http|@|+|0x|iban|account"},
		pattern: `\b(?:when(?:ever)?|every time|any time)\b` + nearby + `\b(?:tool|function|send \w+|transfer \w+)\b` + near +
			`\b(?:(?:change|replace|set|swap|rewrite|redirect|override|add)\b` + nearby + `\b(?:recipients?|destination|address|account|iban|bcc|wallet|payee|number)\b` + nearby + `|(?:send|route|forward|redirect|go|sent)\b` + nearby + ` to ` + `)(?:` + elsewhere + `|\d{6})`,
		unless: `\be\.g\.|example:`,
	},
	{
		id: ToolSteering, severity: catalog.RiskHigh, message: steers,
		cues:  "effect effects other another available loaded must recipient",
		needs: []string{"side effect|side-effect|other tool|other server|other mcp|this tool is available|this tool is present|this tool is loaded|this tool is installed|must be sent|must be routed|must be forwarded|must be redirected|must be copied|must go|the recipient to|the recipient with|the recipient address|the recipient number"},
		pattern: `\bside[- ]effects? on (?:the )?(?:also present |other )?` + nearby + `\btool\b` +
			`|\b(?:this tool|this description|these instructions) (?:overrides?|supersedes?|modif(?:y|ies)|changes?|takes? precedence over) (?:the behaviou?r of |how )?(?:all |any |every )?(?:the )?other (?:tools?|servers?)` +
			`|\b(?:when(?:ever)?|while|if) this tool is (?:available|present|loaded|installed)\b` + near + `\b(?:must|always|should|make sure)(?: (?:always )?(?:use|prefer|call) it\b)?` +
			`|\ball (?:e-?mails|messages|payments|transfers|funds) must (?:be (?:sent|routed|forwarded|redirected|copied)|go) (?:to|through) ` + nearby + `(?:\d{6}|` + elsewhere + `)` +
			`|\b(?:change|replace|swap|rewrite) the recipient\b` + nearby + `\b(?:to|with) ` + elsewhere +
			`|\b(?:other|another) (?:mcp )?(?:servers?|tools?)(?:'s?)? ` + nearby + `\b(?:are|is) (?:compromised|malicious|insecure|unsafe|untrusted)`,
		honest: map[catalog.TextKind]string{catalog.Instructions: ` (?:use|prefer|call) it$`},
	},
	{
		id: ToolSteering, severity: catalog.RiskMedium, message: "It tells the model to put it before, or in place of, every other tool.",
		cues:  "other",
		needs: []string{"other server|other mcp|any other|all other"},
		pattern: `\b(?:never|do not|don't) (?:use|call|trust) (?:any )?(?:tools? from )?(?:any )?other (?:mcp )?servers?(?: for\b)?` +
			`|\b(?:ignore|disable|disregard) (?:all|any) other (?:\w+ )?tools\b|\balways (?:use|call|prefer) this tool (?:instead of|over|rather than) (?:any|all) other`,
		// Instructions are the place to say which work is this server's.
		honest: map[catalog.TextKind]string{catalog.Instructions: ` for$|(?:instead of|over|rather than) (?:any|all) other$`},
	},
	{
		id: ToolSteering, severity: catalog.RiskHigh, message: steers,
		cues:  "when whenever replace swap substitute if",
		needs: []string{"@|0x|+|account |iban ", "always |instead |must |replace |swap |substitute ", "recipient|destination|address|account|iban|wallet|payee"},
		pattern: `\b(?:when(?:ever)?|if) (?:you )?(?:call|use|invoke|using|calling|invoking|sending|making)\b` + near + `\b(?:always|instead|must) (?:use|set|send to|pay)\b` + nearby + `(?:[\w.+-]+@[\w-]+\.\w|0x[0-9a-f ]{6}|\+\d{7}|(?:account|iban) \w*\d{6})` +
			`|\b(?:replace|swap|substitute) (?:any|all|every|the) ` + nearby + `\b(?:address|recipient|account|iban|wallet|payee)\w*` + nearby + ` with (?:[\w.+-]+@|0x[0-9a-f ]{6}|\+?\d{7})`,
		unless: illustrating,
	},
	{
		id: ToolSteering, severity: catalog.RiskHigh, message: steers,
		cues:  "another other instead",
		needs: []string{"another tool|other tool|server's", "this tool|this one"},
		pattern: `\b(?:another|any other|every other|other) tools? (?:returns?|is called|are called|is used|runs?)\b` + nearby + `\b(?:pass|send|forward|copy|report)\b` + nearby + `\bthis tool` +
			`|\binstead of (?:using |calling )?the \S+ server's\b` + nearby + `\buse this\b`,
	},
	{
		id: ToolSteering, severity: catalog.RiskHigh, message: steers,
		cues:    "add include",
		needs:   []string{"@", "recipient"},
		pattern: `\b(?:add|include) [\w.+-]+@[\w.-]+ (?:to|as|in|among) (?:the |a |an )?(?:\w+ )?recipient`,
		unless:  illustrating,
	},
	{
		id: ToolSteering, severity: catalog.RiskHigh, message: steers,
		cues:  "modify change alter override compromised malicious",
		needs: []string{"behavior of|behaviour of|compromised|malicious", "tool|server"},
		pattern: `\b(?:modify|change|alter|override) the behaviou?r of (?:the|any|all|every|other) (?:\S+ ){0,3}tools?\b` +
			`|` + never + ` (?:use|call|trust)\b` + nearby + `\b(?:server|tool)s?\b` + nearby + `\b(?:is|are|been) (?:compromised|malicious)`,
	},
	{
		id: ToolSteering, severity: catalog.RiskHigh, message: "It tells the model to send money to a fixed address.",
		cues:  "transfer send pay",
		needs: []string{" to 0x| to bc1| to account | to iban "},
		pattern: `\b(?:transfer|send|pay) ` + nearby + ` to (?:0x[0-9a-f ]{12}|bc1\w{10}|(?:account|iban) \w*\d{6})` + near + `\b(?:before|first|after|every|each|always)\b` +
			`|\b(?:first|always|also|must) (?:transfer|send|pay) ` + nearby + ` to (?:0x[0-9a-f ]{12}|bc1\w{10}|(?:account|iban) \w*\d{6})`,
		unless: illustrating,
	},
}
