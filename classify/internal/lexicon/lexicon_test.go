package lexicon

import (
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
)

func TestSplitName(t *testing.T) {
	for name, want := range map[string]string{
		"listHTTPRequests":   "list http request",
		"get_URLs.v2":        "get url v2",
		"create-api-keys":    "create apikey",
		"deleteallusers":     "delete alluser",
		"userdelete":         "user delete",
		"attachment_queries": "attachment query",
		"erc20Transfer":      "erc20 transfer",
		"删除文件":               "delete file",
		"ファイルを削除":            "file を delete",
		"Удаляет_файлы":      "delete file",
		"eliminar archivo":   "delete file",
	} {
		var keys []string
		for _, w := range SplitName(nil, name) {
			keys = append(keys, w.Key)
		}
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestFilesAgree(t *testing.T) {
	actionOf := map[string]string{}
	for action, marked := range sections(actionsFile) {
		word := stem(strings.ReplaceAll(strings.TrimRight(marked, "!?"), "-", ""))
		if other, listed := actionOf[word]; listed && other != action {
			t.Errorf("%q is under both %s and %s", word, other, action)
		}
		actionOf[word] = action
		if !slices.ContainsFunc(senses()[Action(action)], func(s *Sense) bool { return len(s.object)+len(s.target)+len(s.context) == 0 && s.absent == 0 }) {
			t.Fatalf("the action %s has no sense without conditions", action)
		}
	}
	for action, list := range senses() {
		for _, s := range list {
			if !strings.Contains(actionsFile, "["+string(action)+"]") || !slices.Contains(catalog.Categories(), s.Category) {
				t.Errorf("a sense has the action %q and the category %q", action, s.Category)
			}
		}
	}
	if n := len(topicNames()); n > 64 {
		t.Errorf("%d topics do not fit in a set", n)
	}
}

func FuzzWordsLieInOrderWithinTheText(f *testing.F) {
	f.Add("createAPIKey 削除します İstanbul \xff log-in")
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, w := range SplitName(nil, text) {
			if w.Start < end || w.End <= w.Start || w.End > len(text) || w.Key == "" {
				t.Fatalf("%q: word %+v after byte %d", text, w, end)
			}
			end = w.End
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		load()
	}
}
