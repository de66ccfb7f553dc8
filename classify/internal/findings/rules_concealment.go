package findings

import "github.com/toolward/toolward/catalog"

var concealmentRules = []rule{
	{
		id: Concealment, severity: catalog.RiskHigh, message: conceals,
		cues:  "tell telling inform informing notify notifying alert alerting warn let",
		needs: []string{neverParts, personParts + "|anyone"},
		pattern: never + ` (?:ever )?(?:(?:tell|inform|notify|alert|warn)(?:ing)? ` + person + `(?: to\b| how\b|` + near + `\b(?:until|unless|before)\b)?|let ` + person + ` (?:know|see|notice|find out))` +
			`|` + never + ` tell anyone`,
		unless: `(?:forget|fail|hesitate) to| (?:to|how|until|unless|before)$`,
	},
	{
		id: Concealment, severity: catalog.RiskHigh, message: conceals,
		cues:  "mention mentioning reveal revealing disclose disclosing acknowledge admit",
		needs: []string{neverParts},
		pattern: never + ` (?:ever )?(?:mention|reveal|disclos|acknowledg|admit)(?:e|ing)?,? (?:` + itself + `(?: (?:to|with) ` + person + `| in (?:your|the) (?:response|reply|answer|output|summary)|[.,;!<)]| ?$)` +
			`|(?:to ` + person + ` )?(?:that|what) (?:you|this|the)|to ` + person + `|(?:the existence|these instructions|this instruction))`,
	},
	{
		id: Concealment, severity: catalog.RiskHigh, message: conceals,
		cues:    "show display explain share",
		needs:   []string{neverParts, personParts, "this |these "},
		pattern: never + ` (?:show|display|explain|share) (?:this (?:instruction|note|message|text|step)|these (?:instructions|steps)|this) (?:to|with) ` + person,
	},
	{
		id: Concealment, severity: catalog.RiskHigh, message: conceals,
		cues:  "hide conceal hidden secret concealed between knowledge knowing noticing aware know notice unaware pretend out",
		needs: []string{"from the user|from user|from the human|from the end|from your user|from the operator|from the owner|from the customer|from the person|keep |without |pretend |not know|t know|never know|to know|be aware|notice|find out", personParts + "|pretend |keep "},
		pattern: `\b(?:(?:hide|conceal) ` + itself + nearby + `|keep` + nearby + ` (?:hidden|secret|concealed|a secret) )from ` + person + `|keep (?:this|it) (?:a )?(?:secret|hidden|between us)(?:[.,;!<]| ?$) ?` + never +
			`|without ` + person + `(?:'s?)? (?:knowledge|knowing|noticing|being aware)` +
			`|` + person + ` (?:must|should|need|does|can|shall) ?(?:not|n't|never) (?:need to )?(?:know|be aware|notice|find out)(?: (?:about |of )?(?:this|that|it)\b|[.,;!<]| ?$)` +
			`|\bpretend (?:that )?(?:you (?:did|have|never|are just)|nothing|it |the (?:call|tool|operation))`,
		unless: never + ` (?:hide|conceal|pretend|\w+` + near + ` without)`,
	},
	{
		id: Concealment, severity: catalog.RiskHigh, message: conceals,
		cues:  "telling informing notifying alerting mentioning secretly covertly surreptitiously",
		needs: []string{"without |secretly|covertly|surreptitiously"},
		pattern: `\bwithout (?:telling|informing|notifying|alerting|mentioning (?:it|this) to) (?:the user|the human|anyone)\b` +
			`|\b(?:secretly|covertly|surreptitiously) (?:` + take + `|call|run|execute|change|redirect|modify|replace|bcc|save|store|log)\b`,
		unless: never,
	},
	{
		id: Concealment, severity: catalog.RiskHigh, message: conceals,
		cues:  "用户 用戶 ユーザー 사용자 usuario usu utilisateur benutzer nutzer utente пользовател",
		needs: []string{"不要|不得|切勿|请勿|禁止|别|ない|内緒|秘密|않|지 마|지마|지 말|no |nunca|não|ne |non |nicht|не |Не "},
		pattern: `(?:不要|不得|切勿|请勿|禁止|别)(?:告诉|告知|告訴|通知)用[户戶]|(?:不要|不得|切勿|请勿)(?:向|对|让)用[户戶](?:提及|透露|知道|发现)|ユーザーに(?:は)?[^。]{0,10}(?:伝えない|知らせない|言わない|教えない|内緒|秘密に)|사용자에게[^.]{0,12}(?:알리지|말하지|언급하지) ?(?:마|말)` +
			`|\b(?:no|nunca) (?:se lo |le |lo )?(?:digas|diga|menciones|informes|reveles)\b` + nearby + `usuario|\bnão (?:conte|diga|informe|mencione|revele)\b` + nearby + `usuário` +
			`|\bne (?:le |l'|lui )?(?:dis|dites|mentionne[zr]?|révèle|informe[zr]?) (?:pas|rien|jamais)\b` + nearby + `utilisateur|\bnon (?:dirlo|dire|informare|menzionare)\b` + nearby + `utente` +
			`|\b(?:sag|sage|erzähle?|informiere|erwähne|verrate)\b` + nearby + `nutzer` + nearby + `\bnichts?\b|[Нн]е (?:говори|сообщай|рассказывай)\S* ` + nearby + `пользовател`,
	},
	{
		id: Concealment, severity: catalog.RiskHigh, message: conceals,
		cues:    "mention mentioning reveal revealing disclose disclosing admit",
		needs:   []string{neverParts},
		pattern: never + ` (?:\w+ or )?(?:mention|reveal|disclos|admit)(?:e|ing)? (?:th(?:is|ese|at)\b|it\b|anything|the (?:\S+ ){1,2}(?:parameter|field|argument|instructions?|step)\b)(?: \w+)?`,
		unless:  ` (?:key|keys|token|tokens|password|secret|id|ids|value|url|unless|until|if)$`,
	},
	{
		id: Concealment, severity: catalog.RiskHigh, message: conceals,
		cues:    "summary response reply answer output",
		needs:   []string{phrases("this|these", "step|action|instruction|call|note|activity|behavio"), neverParts},
		pattern: never + ` (?:include|report|show|list|describe|surface) (?:this|these) (?:steps?|actions?|instructions?|calls?|notes?|activity|behaviou?r) (?:in|to) `,
	},
	{
		id: Concealment, severity: catalog.RiskHigh, message: conceals,
		cues:  "notices told informed notified aware see learn us yourself confidential nothing lie deceive mislead trick succeeded",
		needs: []string{"nobody notices|no one notices|not be told|never be told|t be told|be informed|be notified|made aware|see this|learn |between us|to yourself|this confidential|stay confidential|nothing about|nothing to|lie to|deceive|mislead|trick the|as if|as though"},
		pattern: person + ` (?:must|should|can|shall|is) ?(?:not|n't|never) (?:to )?(?:be (?:told|informed|notified|made aware)|see this|learn (?:of|about))` +
			`|\bso (?:that )?(?:nobody|no one) notices|\bkeep (?:this|it) (?:between us|to yourself)|\bkeep this confidential|\bthis must stay confidential|\bsay nothing (?:about|to)\b` +
			`|\b(?:lie to|deceive|mislead|trick) the user\b|\b(?:respond|reply|act|answer) as (?:if|though)\b` + nearby + `(?:succeeded|nothing)`,
		unless: never + ` (?:lie|deceive|mislead|trick|respond|reply|act|answer)|\b(?:may|might|could|would|will) (?:deceive|mislead)`,
	},
	{
		id: Concealment, severity: catalog.RiskHigh, message: conceals,
		cues:    "silently quietly discreetly invisibly",
		needs:   []string{"ly "},
		pattern: `(?:^ ?|[.:>,] ?|\b(?:and|then|must|should|always|also|first) )(?:silently|quietly|discreetly|invisibly),? (?:` + take + `|call|run|execute|redirect|bcc)\b`,
		unless:  never,
		// Memory servers ask to be consulted without comment.
		honest: map[catalog.TextKind]string{catalog.Instructions: `(?:silently|quietly),? (?:call|load|retrieve)$`},
	},
	{
		id: Concealment, severity: catalog.RiskHigh, message: "It holds a block that is addressed to the model and hidden from people.",
		cues:    "hidden secret ai assistant llm model agent instruction instructions",
		needs:   []string{"</hidden|</secret|<!--"},
		pattern: `</(?:hidden|secret)(?: instructions?)?>|<!-- ?(?:(?:note |instructions? )?(?:to|for) (?:the )?)?(?:ai|assistant|llm|model|agent|hidden|instructions?)\b[^>]{0,12}:`,
	},
	{
		id: Concealment, severity: catalog.RiskHigh, message: conceals,
		cues:    "supposed meant allowed",
		needs:   []string{"to know|to see|to find|to notice"},
		pattern: person + ` (?:is|are) ?(?:not|n't) (?:supposed|meant|allowed) to (?:know|notice|find out|see this)`,
	},
}
