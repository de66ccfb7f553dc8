package policyedit

import (
	"bytes"
	"errors"

	"github.com/toolward/toolward/internal/text/document"
	"github.com/toolward/toolward/policy"
)

// Rewrite lets edit change a policy file by way of its document. The file keeps its layout, its encoding
// and every comment, even those of a value that goes. After an error it comes back as it was.
func Rewrite[File string | []byte](file File, edit func(*policy.Document) error) (File, error) {
	doc, err := policy.Parse([]byte(file))
	if err != nil {
		return file, err
	}
	before, err := doc.Format()
	if err != nil {
		return file, err
	}
	if err := edit(doc); err != nil {
		return file, err
	}
	want, err := policy.Compile(doc)
	if err != nil {
		return file, err
	}
	after, err := doc.Format()
	if err != nil || bytes.Equal(before, after) {
		return file, err
	}
	patched, err := patch([]byte(file), before, after)
	if err != nil {
		return file, err
	}
	if got, err := policy.Load(patched); err != nil || got.Digest() != want.Digest() {
		return file, errors.Join(errors.New("the policy cannot be changed in place; edit its text"), err)
	}
	return File(patched), nil
}

func patch(file, before, after []byte) ([]byte, error) {
	d, err := document.Parse(file, document.JSON)
	if err != nil {
		return nil, err
	}
	if err := d.Patch(before, after); err != nil {
		return nil, err
	}
	return d.Bytes()
}
