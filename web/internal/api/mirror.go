package api

import (
	"fmt"
	"io"
	"iter"

	"github.com/toolward/toolward/internal/index/mirror"
)

// formatMirror names the form of the export and the feed that another Toolward takes.
const formatMirror = "mirror"

func writeCopies(w io.Writer, header mirror.Header, copies iter.Seq2[mirror.Copy, error]) error {
	enc := newEncoder(w)
	if err := enc.Encode(header); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	written, err := writeLines(w, copies)
	if err != nil {
		return err
	}
	return enc.Encode(mirror.End{Records: &written})
}
