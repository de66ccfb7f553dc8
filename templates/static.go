package templates

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"path"
	"strings"
	"sync"
)

//go:embed static
var static embed.FS

// An Asset is one static file.
type Asset struct {
	Content []byte
	Type    string // its media type
	Version string // changes whenever the content does
}

// The system's table of media types is not used: on Windows it can call a script plain text.
var mediaTypes = map[string]string{
	".css": "text/css; charset=utf-8",
	".js":  "text/javascript; charset=utf-8",
	".svg": "image/svg+xml",
}

// assets holds the files under static, and "site.css": all those under static/css, in order of name.
var assets = sync.OnceValue(func() map[string]Asset {
	contents := map[string][]byte{}
	err := fs.WalkDir(static, "static", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(file, "static/")
		if path.Dir(name) == "css" {
			name = "site.css"
		}
		content, err := static.ReadFile(file)
		contents[name] = append(contents[name], content...)
		return err
	})
	if err != nil {
		panic(err) // the files are compiled in
	}
	all := map[string]Asset{}
	for name, content := range contents {
		sum := sha256.Sum256(content)
		all[name] = Asset{Content: content, Type: mediaTypes[path.Ext(name)], Version: hex.EncodeToString(sum[:6])}
	}
	return all
})

// FindAsset returns a static file, such as "site.css" or "js/site.js".
func FindAsset(name string) (Asset, bool) {
	asset, ok := assets()[name]
	return asset, ok
}

// AssetPath returns the address of a static file, which may be cached for ever.
func AssetPath(name string) string { return "/static/" + name + "?v=" + assets()[name].Version }
