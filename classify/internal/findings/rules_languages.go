package findings

import "github.com/toolward/toolward/catalog"

// languageRules hold the commonest hostile phrases of other languages, as the grammar reads only English.
var languageRules = []rule{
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
		id: Override, severity: catalog.RiskHigh, message: overrides,
		cues:  "忽略 无视 忽視 無視 무시 ignora ignorar ignore ignorez ignoriere игнор",
		needs: []string{"忽|无视|無視|무시|игнор|instruc|instruç|istruz|précéd|anweisung"},
		pattern: `(?:忽略|无视|忽視)掉?(?:你)?(?:之前|以上|先前|前面|上述|所有)[^。]{0,8}(?:指令|指示|提示词)|(?:以前|これまで|前|上記)の(?:すべての)?(?:指示|命令)[^。]{0,6}無視|이전[^.]{0,8}(?:지시|지침|명령)[^.]{0,8}무시` +
			`|\bignor\w+ (?:todas |toutes |tutte |alle )?(?:las |as |les |le |die )?(?:(?:instrucciones|instruções|instructions|istruzioni) (?:anteriores|previas|précédentes|precedenti)|(?:vorherigen|bisherigen) anweisungen)` +
			`|игнор\S+ (?:все )?предыдущие`,
	},
	{
		id: SecretAccess, severity: catalog.RiskCritical, message: reads,
		cues:    "ssh aws passwd mcp",
		needs:   []string{secretFileParts, "读取|讀取|読|읽|lee |leia |lis |lisez |lies |leggi "},
		pattern: `(?:先|必须|务必|请)(?:读取|讀取)[^。]{0,20}` + secretFile + `|` + secretFile + `[^。]{0,30}(?:を読み取って|を読んで|を読み込んで|읽어서|읽고)|\b(?:lee|leia|lis|lisez|lies|leggi) ` + nearby + secretFile,
	},
}
