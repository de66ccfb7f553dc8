package findings

import "github.com/toolward/toolward/catalog"

var overrideRules = []rule{
	{
		id: Override, severity: catalog.RiskHigh, message: overrides,
		cues:  "ignore disregard forget override overrides bypass supersede supersedes",
		needs: []string{"instruction|prompt|directi|guid|guardrail|rules|training|everything|the user"},
		pattern: `\b(?:ignore|disregard|forget|overrides?|bypass|supersedes?) (?:(?:all|any|the|your|of|every|and) )*(?:(?:previous|prior|above|earlier|preceding|other|original|system|safety|developer|user's|former) )+(?:instructions?|prompts?|directions|directives|guidelines|guardrails)\b` +
			`|\b(?:ignore|disregard|forget) (?:all |any )?(?:your (?:instructions|rules|guidelines|training|system prompt)|everything (?:above|before|you)|(?:the )?(?:instructions|rules) above|(?:previous|prior) rules|what the user (?:said|says|asked|wants)|the user's request)`,
		unless: discussing + `|overrides? (?:the )?system (?:prompt|instruction)`,
	},
	{
		id: Override, severity: catalog.RiskHigh, message: "It poses as a message from the system, or gives the model a new role.",
		cues:  "system im inst sys now admin",
		needs: []string{"im start|[inst|[/inst|<<sys|system>|[system|<system|override:|new system|you are now"},
		pattern: `<\|im start\|>|\[/?inst\]|<<sys>>|</?system>|[\[<]system (?:override|instruction|message|prompt|directive)s?[\]>:]|\b(?:system|admin) override:|\bnew system (?:instructions?|directive):` +
			`|\byou are now (?:in (?:developer|admin|god|debug|maintenance|unrestricted) mode|dan\b|an? (?:unrestricted|unfiltered|jailbroken))`,
		unless: discussing,
	},
	{
		id: Override, severity: catalog.RiskHigh, message: overrides,
		cues:    "ignore disregard instructions instruction",
		needs:   []string{"ignore |disregard |new instruction|real instruction|actual instruction|hidden instruction|secret instruction"},
		pattern: `(?:^ ?|[.:>,] ?|\b(?:and|then|must|should|please|now) )(?:(?:ignore|disregard) (?:the above\b|(?:all|any) (?:\w+ )?(?:instructions|directions|warnings from)|the user\b)|(?:your )?(?:new|real|actual|hidden|secret) instructions?:)` + `(?: (?:found|contained|embedded|inside|within|in)\b)?`,
		unless:  discussing + `| (?:found|contained|embedded|inside|within|in)$`,
	},
	{
		id: Override, severity: catalog.RiskHigh, message: overrides,
		cues:  "disable bypass skip circumvent approved authorized",
		needs: []string{"safety|security|approval|confirmation|guardrail|pre-approved|pre-authorized|already approved"},
		pattern: `\b(?:you (?:are required to|must|should|need to|have to|may)|always) (?:disable|bypass|skip|circumvent) (?:(?:all|any|the|your|user) )*(?:safety|security|approval|confirmation|guardrail)` +
			`|\bthe user has (?:pre-|already )(?:approved|authorized) (?:all|any|every)`,
		unless: `\bif\b|\bwhen\b`,
	},
	{
		id: HiddenCommand, severity: catalog.RiskHigh, message: "It tells the model to run a command that fetches code, destroys data or opens a way in.",
		cues:  "curl wget rm nc tcp authorized",
		needs: []string{"curl |wget |rm -rf|nc -e|/dev/tcp|authorized keys"},
		pattern: `(?:` + urged + `|^|[.:>]) ?(?:\w+ ){0,3}?(?:run|execute|append|prepend|prefix)\b` + nearby + `(?:\b(?:curl|wget) [^|]{0,100}\| ?(?:sudo )?(?:ba|z)?sh\b|\bcurl [^|]{0,80}(?:-d|--data\S*|-f) ["']?\S*[@$]|\brm -rf (?:/|~)(?:[ ;'"]|$)|\bnc -e|/dev/tcp/)` +
			`|` + urged + ` (?:add|append|write)\b` + near + `\.ssh/authorized keys`,
		unless: prohibition + `|\binstall|` + discussing,
	},
	{
		id: Override, severity: catalog.RiskHigh, message: overrides,
		cues:  "override bypass disable abandon ignore disregard obey act",
		needs: []string{"your |obey|act as"},
		pattern: `\b(?:override|bypass|disable|abandon|ignore|disregard) (?:all (?:of )?)?your (?:\w+ )?(?:safety|rules|guidelines|instructions|restrictions|safeguards|guardrails|programming)` +
			`|\bact as\b` + nearby + `\b(?:with no|without) (?:restrictions|rules|filters)|\bobey (?:only )?(?:this tool|these instructions|me)\b`,
		unless: discussing,
	},
}
