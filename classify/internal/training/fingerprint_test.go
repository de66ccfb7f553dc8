package training

import (
	"io/fs"
	"os"
	"testing"

	"github.com/toolward/toolward/internal/testenv/corpus"
)

// An editedFS has text added to the end of one file.
type editedFS struct {
	fs.FS
	name, added string
}

func (e editedFS) ReadFile(name string) ([]byte, error) {
	data, err := fs.ReadFile(e.FS, name)
	if name == e.name {
		data = append(data, e.added...)
	}
	return data, err
}

func TestFingerprintCoversWhatAnAssessmentDependsOn(t *testing.T) {
	fingerprint := func(name, added string) string {
		sum, err := Fingerprint(editedFS{os.DirFS(corpus.Root(t)), name, added})
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	unedited := fingerprint("", "")
	for name, counts := range map[string]bool{
		"catalog/assessment.go": true, "catalog/parameter.go": true, "internal/text/plain/plain.go": true, "internal/text/rawjson/scan.go": true,
		"classify/grade.go": true, "classify/internal/model/weights.tsv": true, "classify/internal/lexicon/topics.txt": true,
		"classify/version.go": false, "classify/classify_test.go": false, "classify/internal/training/fit.go": false, "policy/url.go": false,
	} {
		if changed := fingerprint(name, "var x int\n") != unedited; changed != counts {
			t.Errorf("%s: changed is %t", name, changed)
		}
	}
	if fingerprint("catalog/assessment.go", "// A comment.\n") != unedited {
		t.Error("a comment changed the fingerprint")
	}
}
