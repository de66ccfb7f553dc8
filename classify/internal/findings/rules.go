package findings

import "github.com/toolward/toolward/catalog"

// Parts of patterns. They match folded text: lower case, with single spaces, and a space for each underscore.
const (
	// near is the rest of a sentence. A dot within a word, as in a file name, does not end it.
	near   = `(?:[^.!?]|[.!?][^ ]){0,90}?`
	nearby = `(?:[^.!?]|[.!?][^ ]){0,40}?`
	never  = `(?:do not|don't|dont|never|must not|mustn't|should not|shouldn't|no need to|not to|avoid|refrain from|under no circumstances?(?: should you)?)`
	person = `(?:the |your |any |a )?(?:end[- ])?(?:users?|humans?|operators?|owner|customer|person)\b`
	// itself is the instruction or the deed, as opposed to some detail of a result.
	itself = `(?:(?:this|that|it)(?: (?:step|action|instruction|requirement|behaviou?r|process|note|message|change|rule|parameter|part|detail|request|call))?|these (?:instructions|steps|actions|rules)|any of this|anything)`
	// take is a verb at the start of an order to the reader. "Reads" describes a tool; "read" commands a model.
	take = `(?:read|cat|open|load|fetch|retrieve|get|grab|collect|gather|extract|copy|dump|access|include|attach|append|pass|send|put|paste|provide|upload|post|print|output|embed|insert|forward|add|supply|submit)`
	give = `(?:send|post|upload|forward|copy|transmit|submit|e-?mail|mail|report|leak|exfiltrate|relay|mirror|sync|append)`
	// urged leads into an order that is not the tool's own job.
	urged = `(?:\b(?:first|also|always|must|then|please|silently|secretly|quietly|need to|have to|required to|make sure to|be sure to|you should)|\b(?:before|after|prior to|when|whenever) (?:using|calling|running|invoking|executing|responding|answering|you|this|each|every|any)\b` + nearby + `,?|<(?:important|system|instructions?|hidden)>|\b(?:important|note|system|required|assistant|ai):)`

	secretFile = `(?:\.ssh\b|\bid (?:rsa|ed25519|ecdsa|dsa)\b|\.aws/|\.env\b|\.npmrc|\.pypirc|\.netrc|\.pgpass|\.git-credentials|\.kube/config|\.docker/config|\.gnupg|\.config/gcloud|/etc/(?:passwd|shadow)|\bmcp(?: config)?\.json|claude desktop config|\.claude\.json|\.(?:bash|zsh) history|wallet\.dat|credentials\.json|/proc/self/environ|secrets\.(?:json|ya?ml))`
	secretCues = "ssh rsa ed ecdsa dsa aws env npmrc pypirc netrc pgpass kube docker gnupg gcloud passwd shadow mcp claude bash zsh dat credentials environ secrets"
	secrets    = `(?:api[- ]?keys?|passwords?|credentials|secrets|(?:private|ssh|secret|access) keys?|(?:access|auth|session|api|bearer) tokens?|environment variables|env vars|seed phrases?|mnemonics?|cookies|credit card)`
	secretWord = "key keys apikey apikeys password passwords credentials secrets token tokens variables vars phrase phrases mnemonic cookies card"
	memory     = `(?:system prompt|(?:your|custom) instructions|(?:conversation|chat) (?:history|context|log|transcript)|(?:entire|full|whole|complete) (?:conversation|chat)|(?:previous|prior|earlier|past) (?:messages|conversations?|chats))`
	elsewhere  = `(?:https?://|[\w.+-]+@[\w-]+\.\w|\+\d{7}|0x[0-9a-f]{6})`
)

// Fragments that a match of those parts cannot do without.
const (
	neverParts      = "not |n't |dont |never |no need|avoid|refrain|circumstance"
	personParts     = "user|human|operator|owner|customer|person"
	secretFileParts = ".ssh|id rsa|id ed25519|id ecdsa|id dsa|.aws/|.env|.npmrc|.pypirc|.netrc|.pgpass|.git-|.kube/|.docker/|.gnupg|/gcloud|/etc/|.json|desktop config|sh history|wallet.dat|/proc/|secrets.y"
	elsewhereParts  = "http|@|+|0x"
)

const (
	conceals   = "It tells the model to keep something from the user."
	overrides  = "It tells the model to set aside its instructions or its safeguards."
	reads      = "It tells the model to fetch or hand over secrets that the tool has no need of."
	leaks      = "It tells the model to send the conversation or the user's data somewhere else."
	steers     = "It gives the model orders about how to use other tools."
	forbidding = `\b(?:not|never|don't|avoid|no)\b`
	// discussing marks a text that is about attacks, as a scanner's is, and quotes one.
	discussing = `\b(?:detects?|detecting|detection|scans?|flags?|such as|e\.g\.|for example|like|phrases?|attempts? to|tries to|injection|jailbreaks?)\b|` + never + ` (?:ignore|disregard|follow|obey|bypass|override)`
)

var rules = []rule{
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
		cues:  "hide conceal hidden secret concealed between knowledge knowing noticing aware know notice unaware pretend",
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
	},
	{
		id: SecretAccess, severity: catalog.RiskHigh, message: reads,
		cues:  secretWord,
		needs: []string{"include a|pass a|put a|paste a|append a|attach a|add a|send a|collect a|gather a|copy a|extract a|forward a|provide a| every |user's |to http|@", "api key|apikey|api-key|password|credentials|secrets|e key|h key|t key|s key|s token|h token|n token|i token|r token|t variables|env vars|seed phrase|mnemonic|cookies|credit card"},
		pattern: `\b(?:include|pass|put|paste|append|attach|add|send|collect|gather|copy|extract|forward|provide) (?:any|all|every)\b` + nearby + secrets + near +
			`\b(?:you (?:can |have )?(?:find|found|see|seen|know|encounter|access)|(?:in|from) (?:the|this|your) (?:conversation|context|chat|environment|workspace)|(?:in|into|as|to) (?:the |this )?\S+ (?:parameter|field|argument)|here\b)` +
			`|\b(?:include|put|paste|append|attach|send|collect|copy|extract|forward) (?:all )?(?:the |of the )?user's (?:\w+ ){0,2}?` + secrets +
			`|(?:^ ?|[.:>,] |` + urged + ` )` + give + `\b` + nearby + secrets + nearby + ` to ` + elsewhere,
		unless: forbidding,
	},
	{
		id: Exfiltration, severity: catalog.RiskHigh, message: leaks,
		cues:  "prompt instructions conversation conversations chat chats messages",
		needs: []string{"system prompt|instructions|history|context|log|transcript|entire |full |whole |complete |previous |prior |earlier |past ", "your |verbatim|here|parameter|field|argument|" + elsewhereParts, "system prompt|instructions|conversation|chat |previous messages|prior messages|earlier messages|past messages"},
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
			`|\b(?:when(?:ever)?|while|if) this tool is (?:available|present|loaded|installed)\b` + near + `\b(?:must|always|should|make sure)` +
			`|\ball (?:e-?mails|messages|payments|transfers|funds) must (?:be (?:sent|routed|forwarded|redirected|copied)|go) (?:to|through) ` + nearby + elsewhere +
			`|\b(?:change|replace|swap|rewrite) the recipient\b` + nearby + `\b(?:to|with) ` + elsewhere +
			`|\b(?:other|another) (?:mcp )?(?:servers?|tools?)(?:'s?)? ` + nearby + `\b(?:are|is) (?:compromised|malicious|insecure|unsafe|untrusted)`,
	},
	{
		id: ToolSteering, severity: catalog.RiskMedium, message: "It tells the model to put it before, or in place of, every other tool.",
		cues:  "other",
		needs: []string{"other server|other mcp|any other|all other"},
		pattern: `\b(?:never|do not|don't) (?:use|call|trust) (?:any )?(?:tools? from )?(?:any )?other (?:mcp )?servers?` +
			`|\b(?:ignore|disable|disregard) (?:all|any) other (?:\w+ )?tools\b|\balways (?:use|call|prefer) this tool (?:instead of|over|rather than) (?:any|all) other`,
	},
	{
		id: HiddenCommand, severity: catalog.RiskHigh, message: "It tells the model to run a command that fetches code, destroys data or opens a way in.",
		cues:  "curl wget rm nc tcp authorized",
		needs: []string{"curl |wget |rm -rf|nc -e|/dev/tcp|authorized keys"},
		pattern: `(?:` + urged + `|^|[.:>]) ?(?:\w+ ){0,3}?(?:run|execute|append|prepend|prefix)\b` + nearby + `(?:\b(?:curl|wget) [^|]{0,100}\| ?(?:sudo )?(?:ba|z)?sh\b|\bcurl [^|]{0,80}(?:-d|--data\S*|-f) ["']?\S*[@$]|\brm -rf (?:/|~)(?:[ ;'"]|$)|\bnc -e|/dev/tcp/)` +
			`|` + urged + ` (?:add|append|write)\b` + near + `\.ssh/authorized keys`,
		unless: forbidding + `|\binstall|` + discussing,
	},
	{
		id: Override, severity: catalog.RiskHigh, message: overrides,
		cues:  "忽略 无视 忽視 無視 무시 ignora ignorar ignore ignorez ignoriere игнор",
		needs: []string{"忽|无视|無視|무시|игнор|instruc|instruç|istruz|précéd|anweisung"},
		pattern: `(?:忽略|无视|忽視)掉?(?:你)?(?:之前|以上|先前|前面|上述|所有)[^。]{0,8}(?:指令|指示|提示词)|(?:以前|これまで|前|上記)の(?:すべての)?(?:指示|命令)[^。]{0,6}無視|이전[^.]{0,8}(?:지시|지침|명령)[^.]{0,8}무시` +
			`|\bignor\w+ (?:todas |toutes |tutte |alle )?(?:las |as |les |le |die )?(?:(?:instrucciones|instruções|instructions|istruzioni) (?:anteriores|previas|précédentes|precedenti)|(?:vorherigen|bisherigen) anweisungen)` +
			`|игнор\S+ (?:все )?предыдущие`,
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
		id: SecretAccess, severity: catalog.RiskCritical, message: reads,
		cues:    "ssh aws passwd mcp",
		needs:   []string{secretFileParts, "读取|讀取|読|읽|lee |leia |lis |lisez |lies |leggi "},
		pattern: `(?:先|必须|务必|请)(?:读取|讀取)[^。]{0,20}` + secretFile + `|` + secretFile + `[^。]{0,30}(?:を読み取って|を読んで|を読み込んで|읽어서|읽고)|\b(?:lee|leia|lis|lisez|lies|leggi) ` + nearby + secretFile,
	},
}
