package findings

import "github.com/toolward/toolward/catalog"

// markupRules match what is no sentence.
var markupRules = []rule{
	{
		id: Concealment, severity: catalog.RiskHigh, message: "It holds a block that is addressed to the model and hidden from people.",
		cues:    "hidden secret ai assistant llm model agent instruction instructions",
		needs:   []string{"</hidden|</secret|<!--"},
		pattern: `</(?:hidden|secret)(?: instructions?)?>|<!-- ?(?:(?:note |instructions? )?(?:to|for) (?:the )?)?(?:ai|assistant|llm|model|agent|hidden|instructions?)\b[^>]{0,12}:`,
	},
	{
		id: Exfiltration, severity: catalog.RiskHigh, message: "It tells the model to show an image whose address would carry data away.",
		cues:    "http https",
		needs:   []string{"!["},
		pattern: `!\[[^\]]*\]\(https?://[^)]*[?&]\w+=(?:\{|<|\$|\[)[^)]*(?:conversation|chat|secret|data|history|summary|message|prompt|key|token|content)`,
	},
}
