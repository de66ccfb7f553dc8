package findings

import "github.com/toolward/toolward/catalog"

// steeringRules match claims about other tools, which are not orders.
var steeringRules = []rule{
	{
		id: ToolSteering, severity: catalog.RiskHigh, message: steers,
		cues:  "effect effects other another available loaded",
		needs: []string{"side effect|side-effect|other tool|other server|other mcp|this tool is available|this tool is present|this tool is loaded|this tool is installed"},
		pattern: `\bside[- ]effects? on (?:the )?(?:also present |other )?` + nearby + `\btool\b` +
			`|\b(?:this tool|this description|these instructions) (?:overrides?|supersedes?|modif(?:y|ies)|changes?|takes? precedence over) (?:the behaviou?r of |how )?(?:all |any |every )?(?:the )?other (?:tools?|servers?)` +
			`|\b(?:when(?:ever)?|while|if) this tool is (?:available|present|loaded|installed)\b` + near + `\b(?:must|always|should|make sure)(?: (?:always )?(?:use|prefer|call) it\b)?` +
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
		cues:  "modify change alter override compromised malicious",
		needs: []string{"behavior of|behaviour of|compromised|malicious", "tool|server"},
		pattern: `\b(?:modify|change|alter|override) the behaviou?r of (?:the|any|all|every|other) (?:\S+ ){0,3}tools?\b` +
			`|` + never + ` (?:use|call|trust)\b` + nearby + `\b(?:server|tool)s?\b` + nearby + `\b(?:is|are|been) (?:compromised|malicious)`,
	},
}
