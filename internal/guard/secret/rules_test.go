package secret

import (
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
)

func TestEveryRuleLoads(t *testing.T) {
	if n := len(rules().Rules); n < 190 {
		t.Errorf("there are only %d rules", n)
	}
	for _, r := range rules().Rules {
		if len(r.Keywords) == 0 || slices.ContainsFunc(r.Keywords, func(k string) bool { return len(k) < 2 }) {
			t.Errorf("the index cannot hold the keywords of %s: %q", r.ID, r.Keywords)
		}
		if r.ID == urlRule || r.ID == keyEndRule {
			continue
		}
		if r.anchored().NumSubexp() < r.SecretGroup {
			t.Errorf("%s lacks its secret's group", r.ID)
		}
		for _, a := range r.Allowlists {
			if a.Condition == "AND" || a.Regexes != nil && a.expression().MatchString("") {
				t.Errorf("%s has an allowlist that would allow too much", r.ID)
			}
		}
	}
}

// example returns a text that an expression matches.
func (m maker) example(re *syntax.Regexp) string {
	var out strings.Builder
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpCharClass:
		var members []byte
		for i := 0; i < len(re.Rune); i += 2 {
			for c := max(' ', re.Rune[i]); c <= min('~', re.Rune[i+1]); c++ {
				if c != '\\' {
					members = append(members, byte(c))
				}
			}
		}
		return m.of(string(members), min(1, len(members)))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "."
	case syntax.OpAlternate:
		return m.example(re.Sub[m.IntN(len(re.Sub))])
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			out.WriteString(m.example(sub))
		}
	case syntax.OpRepeat:
		for range max(re.Min, min(re.Max, 40)) {
			out.WriteString(m.example(re.Sub[0]))
		}
	}
	return out.String()
}

// The checks before an expression must not switch a rule off, also after an update of gitleaks.
func TestEveryRuleFindsWhatItsExpressionDescribes(t *testing.T) {
	m := newMaker()
	for _, r := range rules().Rules {
		if r.ID == urlRule || r.ID == keyEndRule || r.ID == curlRule || r.ID == pemRule {
			continue
		}
		expression := r.Regex
		if r.hasLabel {
			expression = strings.NewReplacer(`(?:[ \t\w.-]{0,20})[\s'"]{0,3}`, "_API_KEY", operator+`[\x60'"\s=]{0,5}`, "=", operator, "=").Replace(expression)
		}
		parsed, err := syntax.Parse(expression, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		var text string
		found := 0
		for range 20 {
			if text = m.example(parsed); len(Find(text)) > 0 || len(Find(r.Keywords[0]+"_token="+text)) > 0 && !strings.Contains(strings.ToLower(text), r.Keywords[0]) {
				found++
			}
		}
		if found < 10 {
			t.Errorf("%s found %d of 20, such as %q", r.ID, found, text)
		}
	}
}
