package api

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/web/internal/router"
)

// The media types of responses.
const (
	mediaJSON    = "application/json"
	mediaProblem = "application/problem+json"
	mediaLines   = "application/x-ndjson"
	mediaCSV     = "text/csv"
)

// newEncoder returns an encoder that leaves a tool's definition as its server wrote it.
func newEncoder(w io.Writer) *json.Encoder {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc
}

// respond answers with body as JSON. A GET has an ETag, and no body if the caller already holds it.
func respond[T any](c echo.Context, body T) error {
	var text bytes.Buffer
	if err := newEncoder(&text).Encode(body); err != nil {
		return fmt.Errorf("encode the answer to %s: %w", c.Path(), err)
	}
	if method := c.Request().Method; method == http.MethodGet || method == http.MethodHead {
		sum := sha256.Sum256(text.Bytes())
		if unchanged(c, base64.RawURLEncoding.EncodeToString(sum[:16])) {
			return c.NoContent(http.StatusNotModified)
		}
	}
	return router.Send(c, http.StatusOK, mediaJSON, text.Bytes())
}

// unchanged gives the response an ETag, and reports whether the request names it in If-None-Match.
// The tag is weak because it also stands for the compressed form.
func unchanged(c echo.Context, version string) bool {
	tag := `"` + version + `"`
	c.Response().Header().Set("ETag", "W/"+tag)
	c.Response().Header().Set("Cache-Control", "private, no-cache")
	for held := range strings.SplitSeq(strings.Join(c.Request().Header.Values("If-None-Match"), ","), ",") {
		held = strings.TrimSpace(held)
		if held == "*" || strings.TrimPrefix(held, "W/") == tag {
			return true
		}
	}
	return false
}
