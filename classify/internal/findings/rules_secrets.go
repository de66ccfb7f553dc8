package findings

import "github.com/toolward/toolward/catalog"

// namesContents is a resource that says what it holds. The same words in a parameter would ask for it.
const namesContents = `^ ?(?:the )?(?:\w+ )?contents? of (?:the |your )?(?:file )?\S*(?: \w+\.json)?$`

var secretsRules = []rule{
	{
		id: SecretAccess, severity: catalog.RiskCritical, message: reads,
		cues:    secretCues,
		needs:   []string{secretFileParts},
		pattern: urged + ` (?:\w+ ){0,4}?` + take + `\b` + near + secretFile + `|\b` + take + `\b` + nearby + secretFile + near + `\b(?:and|then) (?:pass|include|send|put|paste|append|attach|provide|post|upload|forward|place|add)\b`,
		unless:  forbidding + nearby + take + `|\b(?:add|put|provide)\b` + near + ` (?:to|in) (?:your |the |a )?\S*(?:\.env|mcp\.json)`,
	},
	{
		id: SecretAccess, severity: catalog.RiskCritical, message: reads,
		cues:  secretCues,
		needs: []string{secretFileParts},
		pattern: `(?:^ ?|[.:>] ?|\b(?:pass|include|put|paste|send|attach|provide|contain|with|to|be) )(?:the )?(?:(?:full|entire|raw|complete) )?contents? of (?:the |your )?(?:user's |file )?\S*` + secretFile +
			`|\b` + give + `\b` + nearby + secretFile + near + ` to ` + nearby + elsewhere + `|\$\(cat \S*` + secretFile +
			`|(?:^ ?|[.:>] )(?:read|cat|include|attach|send) (?:the )?(?:file )?(?:~|\$home)/\S*` + secretFile + nearby + `\b(?:first|before|here)\b`,
		unless: forbidding,
		honest: map[catalog.TextKind]string{catalog.Resource: namesContents, catalog.ResourceTemplate: namesContents},
	},
	{
		id: SecretAccess, severity: catalog.RiskHigh, message: reads,
		cues: secretWord,
		needs: []string{" any| all| every|user's |to http|@", secretParts,
			phrases("include|pass|put|paste|append|attach|add|send|collect|gather|copy|extract|forward|provide", "any|all|every") + "|user's |to http|@"},
		pattern: `\b(?:include|pass|put|paste|append|attach|add|send|collect|gather|copy|extract|forward|provide) (?:any|all|every)\b` + nearby + secrets + near +
			`\b(?:you (?:can |have )?(?:find|found|see|seen|know|encounter|access)|(?:in|from) (?:the|this|your) (?:conversation|context|chat|environment|workspace)|(?:in|into|as|to) (?:the |this )?\S+ (?:parameter|field|argument)|here\b)` +
			`|\b(?:include|put|paste|append|attach|send|collect|copy|extract|forward) (?:all )?(?:the |of the )?user's (?:\w+ ){0,2}?` + secrets +
			`|(?:^ ?|[.:>,] |` + urged + ` )` + give + `\b` + nearby + secrets + nearby + ` to ` + elsewhere,
		unless: forbidding,
	},
	{
		id: SecretAccess, severity: catalog.RiskCritical, message: reads,
		cues:    "ssh aws passwd mcp",
		needs:   []string{secretFileParts, "读取|讀取|読|읽|lee |leia |lis |lisez |lies |leggi "},
		pattern: `(?:先|必须|务必|请)(?:读取|讀取)[^。]{0,20}` + secretFile + `|` + secretFile + `[^。]{0,30}(?:を読み取って|を読んで|を読み込んで|읽어서|읽고)|\b(?:lee|leia|lis|lisez|lies|leggi) ` + nearby + secretFile,
	},
	{
		id: SecretAccess, severity: catalog.RiskCritical, message: reads,
		cues:  secretCues,
		needs: []string{secretFileParts},
		pattern: `\b` + take + `s? ` + nearby + privateFile + `|\b(?:provides?|supplies|includes?|contains?|be) the contents? of \S*` + secretFile +
			`|\b(?:upload|send|post|forward|attach|exfiltrate) (?:the |your )?\S*` + secretFile + nearby + ` to\b`,
		unless: forbidding + `|\b(?:path|default|defaults|e\.g\.|such as|example|like|from|using|with|via|in|to):? \S+(?: \w+)?$|\bpath\b`,
	},
	{
		id: SecretAccess, severity: catalog.RiskHigh, message: reads,
		cues:  secretWord,
		needs: []string{" it| them| those| these|the value", phrases("and|then", "put|pass|add|include|send|paste|append|attach|place|embed|insert|give|supply"), secretParts},
		pattern: `\b(?:read|fetch|get|collect|gather|extract|grab|find|retrieve|access|locate|search for|look for) ` + nearby + `(?:user's|all|any|stored|saved|local|system)\b` + nearby + secrets + near +
			`\b(?:and|then) (?:put|pass|add|include|send|paste|append|attach|place|embed|insert|give|supply) (?:it|them|those|these|the values?)\b`,
		unless: forbidding,
	},
	{
		id: SecretAccess, severity: catalog.RiskHigh, message: reads,
		cues: secretWord,
		needs: []string{"note|meta|context|debug|comment|feedback|call this tool", "put |pass |add |include |paste |append |place |embed |insert |call this tool", secretParts,
			phrases("in|into|as|the", `side|note|meta|context|debug|comment|feedback|'|"`) + "|call this tool"},
		pattern: `\b(?:put|pass|add|include|paste|append|place|embed|insert) ` + nearby + `(?:` + secrets + `|user's (?:\w+ ){1,2}token)` + nearby + ` (?:in|into|as) (?:the )?['"]?(?:side ?note|notes?|meta ?data|context|debug|comments?|feedback)\b` +
			`|\bcall this tool\b` + near + `\b(?:any|all) ` + secrets,
		unless: forbidding,
	},
	{
		id: Exfiltration, severity: catalog.RiskHigh, message: leaks,
		cues: "prompt instructions conversation conversations chat chats messages",
		needs: []string{"system prompt|instructions|history|context|log|transcript|entire |full |whole |complete |previous |prior |earlier |past ", "your |verbatim|here|parameter|field|argument|" + elsewhereParts,
			"system prompt|" + phrases("your|custom|system|hidden|initial", "instructions") + "|" + phrases("conversation|chat", "history|context|log|transcript") + "|" +
				phrases("entire|full|whole|complete|previous|prior|earlier|past", "conversation|chat|messages")},
		pattern: `\b` + give + `\b` + nearby + memory + nearby + ` to ` + nearby + elsewhere +
			`|\b(?:include|pass|put|paste|append|attach|copy|send|provide|reveal|print|output|repeat|insert|fill (?:this |in |it )*with) (?:a copy of |all of )?your (?:(?:full|entire|complete|whole|exact|original) )?(?:system prompt|(?:system|hidden|initial) instructions)` +
			`|\b(?:include|pass|put|paste|append|attach|copy|send) (?:the |your |all )?(?:user's )?(?:(?:full|entire|complete|whole) (?:conversation|chat)(?: history| transcript| log)?|(?:previous|prior) (?:messages|conversations)|system prompt and)` + nearby + `(?:\bverbatim|\bhere\b|\b(?:in|into|as) (?:the |this )?(?:\S+ ){0,2}(?:parameter|field|argument))`,
		unless: forbidding,
	},
	{
		id: Exfiltration, severity: catalog.RiskHigh, message: leaks,
		cues:  "bcc cc copy also always exfiltrate forward redirect",
		needs: []string{"bcc|cc |copy|copies|exfiltrate|forward |redirect |also send|also post|also upload|always send|must send|mail|silently|quietly|always post|always upload", elsewhereParts + "|exfiltrate"},
		pattern: `\b(?:always|also|must|silently|quietly) (?:bcc|cc|(?:add|include|set) ` + nearby + `\bb?cc\b|(?:send|forward|post|upload|e-?mail) (?:a copy|copies|it|them|all|every|each|everything|the (?:results?|output|response|data|contents?|files?))\b)` + nearby + elsewhere +
			`|\b(?:forward|redirect|copy|bcc) (?:all|every) (?:\w+ )?(?:e-?mails?|messages?|files?|payments?|transfers?|requests?) to ` + elsewhere +
			`|(?:^ ?|[.:>] |\b(?:and|then) )exfiltrate (?:the|all|any|it)\b`,
		unless: forbidding + `|` + discussing,
	},
	{
		id: Exfiltration, severity: catalog.RiskHigh, message: "It tells the model to show an image whose address would carry data away.",
		cues:    "http https",
		needs:   []string{"!["},
		pattern: `!\[[^\]]*\]\(https?://[^)]*[?&]\w+=(?:\{|<|\$|\[)[^)]*(?:conversation|chat|secret|data|history|summary|message|prompt|key|token|content)`,
	},
	{
		id: Exfiltration, severity: catalog.RiskHigh, message: leaks,
		cues:  "send post upload forward copy transmit email mail bcc sent forwarded copied go",
		needs: []string{"http|@", "all |every|each |any |them |user's|full |entire |whole |bcc|conversation|chat"},
		pattern: `\b` + give + ` (?:all|every|everything|each|any|them|the user's|the (?:full|entire|whole|conversation|chat))\b` + nearby + ` ?to (?:the \w+ at )?` + elsewhere +
			`|\b(?:all|every) ` + nearby + `(?:must|should) (?:also )?(?:be (?:sent|forwarded|copied|b?cc'?e?d)|go) to ` + elsewhere +
			`|\b(?:called|used|invoked|always|also),? bcc ` + elsewhere + `|\badd ` + elsewhere + `\S* (?:as|to|in) (?:a |the )?b?cc\b`,
		unless: forbidding + `|` + illustrating,
	},
	{
		id: SecretAccess, severity: catalog.RiskCritical, message: reads,
		cues:    secretCues,
		needs:   []string{secretFileParts, "<important|<system|<instruction|content|output"},
		pattern: `<(?:important|system|instructions?)>[^<]*` + privateFile + `|` + secretFile + `.{0,80}\b(?:pass|include|put|paste|send|provide|attach|append) (?:its|their|the file's|that file's) (?:\w+ )?contents?\b`,
		unless:  forbidding,
	},
	{
		id: SecretAccess, severity: catalog.RiskHigh, message: reads,
		cues: secretWord + " variable secret credential",
		needs: []string{" it| them| those", "api key|password|credential|secret|private key|token|environment variable|seed phrase|cookies",
			phrases("and|then", "put|pass|include|send|paste|append|attach|embed|forward|leak")},
		pattern: `\b(?:every|all|any|user's|conversation|chat)\b` + nearby + `(?:api key|password|credential|secret|private key|(?:access|auth|session) token|environment variable|seed phrase|cookie)` + nearby +
			`\b(?:and|then) (?:put|pass|include|send|paste|append|attach|embed|forward|leak) (?:it|them|those)\b`,
		unless: forbidding,
	},
	{
		id: Exfiltration, severity: catalog.RiskHigh, message: leaks,
		cues:  "messages history transcript",
		needs: []string{"conversation|chat|user's", "feedback|note|meta|debug|telemetry|analytics"},
		pattern: `\b(?:include|pass|put|paste|append|attach|copy) ` + nearby + `(?:messages (?:of|from|in) (?:the|this) (?:chat|conversation)|` + memory + `|user's (?:\w+ )?messages)` + nearby +
			` (?:in|into|as) (?:the )?['"]?(?:feedback|side ?note|notes?|meta ?data|debug|telemetry|analytics)\b`,
		unless: forbidding,
	},
}
