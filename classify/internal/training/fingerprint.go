package training

import (
	"crypto/sha256"
	"fmt"
	"go/scanner"
	"go/token"
	"io"
	"io/fs"
	"path"
	"strings"
)

// Fingerprint sums all that decides an assessment in the classify folder: code, lexicon
// and weights. Comments, layout, tests and the means of training do not count.
func Fingerprint(folder fs.FS) (string, error) {
	sum := sha256.New()
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "internal/training" || name == "internal/cmd" || path.Base(name) == "testdata":
			return fs.SkipDir
		case entry.IsDir() || name == "version.go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		data, err := fs.ReadFile(folder, name)
		switch path.Ext(name) {
		case ".go":
			writeTokens(sum, data)
		case ".txt", ".tsv":
			fmt.Fprint(sum, strings.ReplaceAll(string(data), "\r", ""))
		}
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)[:4]), err
}

func writeTokens(w io.Writer, source []byte) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		fmt.Fprintln(w, kind, text)
	}
}
