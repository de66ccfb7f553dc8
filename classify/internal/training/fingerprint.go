package training

import (
	"crypto/sha256"
	"fmt"
	"go/scanner"
	"go/token"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

const module = "github.com/toolward/toolward/"

// Fingerprint sums all in a checkout that can decide an assessment: the code, lexicon and weights of
// classify and of every package of ours that it depends on. Comments, layout and tests do not count.
func Fingerprint(checkout fs.FS) (string, error) {
	sum := sha256.New()
	packages := []string{"classify"}
	for i := 0; i < len(packages); i++ {
		entries, err := fs.ReadDir(checkout, packages[i])
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			name := path.Join(packages[i], entry.Name())
			if entry.IsDir() || name == "classify/version.go" || strings.HasSuffix(name, "_test.go") {
				continue
			}
			data, err := fs.ReadFile(checkout, name)
			if err != nil {
				return "", err
			}
			switch path.Ext(name) {
			case ".go":
				packages = writeTokens(sum, data, packages)
			case ".txt", ".tsv":
				fmt.Fprint(sum, strings.ReplaceAll(string(data), "\r", ""))
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:4]), nil
}

// writeTokens writes the tokens of Go source, and adds to packages those of ours that it imports.
func writeTokens(w io.Writer, source []byte, packages []string) []string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		fmt.Fprintln(w, kind, text)
		if imported, ours := strings.CutPrefix(strings.Trim(text, `"`), module); ours && !slices.Contains(packages, imported) {
			packages = append(packages, imported)
		}
	}
	return packages
}
