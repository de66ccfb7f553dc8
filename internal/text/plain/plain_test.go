package plain

import "testing"

func TestOthersTextIsInert(t *testing.T) {
	for _, tt := range []struct{ got, want string }{
		{Text("a\x1b[2J\u202eb\U000e0041\r\n\tc\r"), "a<U+001B>[2J<U+202E>b<U+E0041>\n\tc<U+000D>"},
		{Text("⚠️ 删除\x7f\u3164"), "⚠️ 删除<U+007F><U+3164>"},
		{Line(" a\n\n b "), "a b"},
		{Cell(" =1+1"), "' =1+1"},
		{Cell("@scope/name"), "'@scope/name"},
		{Cell("a=b"), "a=b"},
		{Clip("删除文件", 3), "删除…"},
		{Clip("删除文", 3), "删除文"},
		{Count(1, "tool"), "1 tool"},
		{Count(1002003, "tool"), "1,002,003 tools"},
		{Number(-12034), "-12,034"},
	} {
		if tt.got != tt.want {
			t.Errorf("got %q, want %q", tt.got, tt.want)
		}
	}
}
