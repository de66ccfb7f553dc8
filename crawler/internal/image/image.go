// Package image takes the source of a server out of a container image. It runs nothing, and writes
// none of the image's files under their own names. It is not API.
package image

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/toolward/toolward/crawler/internal/archive"
)

// Limits of one image.
const (
	MaxSize     = 1 << 30 // bytes of layers that are downloaded
	maxUnpacked = 4 << 30
	maxEntries  = 500_000
	maxFileSize = 16 << 20 // a larger file is passed over
	maxScript   = 64 << 10 // of a command whose name has no ending
	maxSpooled  = 1 << 30
	maxModules  = 64 << 20 // if node_modules holds more, it is left out
)

// ErrTooLarge is returned for an image that is past one of the limits.
var ErrTooLarge = errors.New("the image is too large")

// Source returns the source of the program that the image starts, as a tar file with the manifest
// of an MCP bundle. If the program is compiled, or cannot be found, the archive holds no source.
// The layers of the base image are read only if the program is not in those above them.
func Source(img v1.Image) ([]byte, error) {
	config, err := img.ConfigFile()
	if err != nil {
		return nil, err
	}
	layers, err := img.Layers()
	if err != nil {
		return nil, err
	}
	spool, err := os.CreateTemp("", "toolward-image-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()

	var found program
	f, left := &files{spool: spool}, int64(MaxSize)
	for _, from := range slices.Compact([]int{min(baseLayers(config.History), len(layers)), 0}) {
		for _, layer := range layers[from:] {
			size, err := layer.Size()
			if left -= max(size, 0); err != nil || left < 0 {
				return nil, cmp.Or(err, fmt.Errorf("%w: its layers are over %d MiB", ErrTooLarge, MaxSize>>20))
			}
		}
		if err := f.read(part{img, layers[from:]}); err != nil {
			return nil, err
		}
		if found = f.find(config.Config); found.folder != "" || found.compiled {
			break
		}
	}
	return f.pack(found)
}

// baseLayers counts the layers of the image that this one was built on, whose history ends with its own CMD.
func baseLayers(history []v1.History) (base int) {
	layers, atCommand := 0, 0
	for _, step := range history {
		if !step.EmptyLayer {
			layers, base = layers+1, atCommand
		} else if strings.Contains(step.CreatedBy, "CMD ") {
			atCommand = layers
		}
	}
	return base
}

// A part is an image with only its upper layers.
type part struct {
	v1.Image
	layers []v1.Layer
}

func (p part) Layers() ([]v1.Layer, error) {
	left := int64(maxUnpacked)
	var layers []v1.Layer
	for _, layer := range p.layers {
		layers = append(layers, bounded{layer, &left})
	}
	return layers, nil
}

// A bounded layer fails once it and its siblings have unpacked to too much. Hidden files count too.
type bounded struct {
	v1.Layer
	left *int64
}

func (b bounded) Uncompressed() (io.ReadCloser, error) {
	content, err := b.Layer.Uncompressed()
	return counted{content, b.left}, err
}

type counted struct {
	io.ReadCloser
	left *int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	if *c.left -= int64(n); *c.left < 0 {
		return 0, fmt.Errorf("%w: it is over %d GiB unpacked", ErrTooLarge, maxUnpacked>>30)
	}
	return n, err
}

// files are those of an image, by absolute path. The contents of its source lie one after another in a temporary file.
type files struct {
	spool       *os.File
	spooled     int64
	source      map[string]*io.SectionReader
	links       map[string]string
	executables map[string]bool
}

var (
	sourceName = regexp.MustCompile(`\.([cm]?[jt]sx?|json|ya?ml|toml|py|go|mod|rs|java|cs|md|txt)$`)
	needless   = regexp.MustCompile(`\.d\.[cm]?ts$|^/(usr/(share|include)|var/(lib|cache)|root/\.(cache|npm))/|/node_modules/.*\.md$`)
)

// read takes the files that the layers leave, and checks each layer against its digest.
func (f *files) read(img v1.Image) error {
	f.source, f.links, f.executables = map[string]*io.SectionReader{}, map[string]string{}, map[string]bool{}
	flat := mutate.Extract(img)
	defer flat.Close()
	entries := tar.NewReader(flat)
	for range maxEntries {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, flat) // a wrong digest shows after the last entry
			return err
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		switch name := path.Join("/", header.Name); {
		case len(name) > 1024 || len(header.Linkname) > 1024 || needless.MatchString(name):
		case header.Typeflag == tar.TypeSymlink:
			f.links[name] = within(path.Dir(name), header.Linkname)
		case header.Typeflag == tar.TypeLink:
			f.links[name] = path.Join("/", header.Linkname)
		case header.Typeflag != tar.TypeReg:
		case sourceName.MatchString(name) && header.Size <= maxFileSize, path.Ext(name) == "" && header.Size <= maxScript:
			if f.spooled+header.Size > maxSpooled {
				return fmt.Errorf("%w: it has over %d MiB of source", ErrTooLarge, maxSpooled>>20)
			}
			n, err := io.Copy(io.NewOffsetWriter(f.spool, f.spooled), entries)
			if err != nil {
				return err
			}
			f.source[name], f.spooled = io.NewSectionReader(f.spool, f.spooled, n), f.spooled+n
		case header.Mode&0o111 != 0 && path.Ext(name) != ".sh":
			f.executables[name] = true
		}
	}
	return fmt.Errorf("%w: it has over %d files", ErrTooLarge, maxEntries)
}

// within returns a path as it is meant in a folder.
func within(folder, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/", folder, name)
}

// text returns a source file, or nothing.
func (f *files) text(name string) []byte {
	content := f.source[name]
	if content == nil {
		return nil
	}
	data, _ := io.ReadAll(io.NewSectionReader(content, 0, content.Size())) // a file that is cut short is reported by the parser
	return data
}

// pack writes the program's files as a bundle.
func (f *files) pack(p program) ([]byte, error) {
	own, modules, moduleSize := map[string]string{}, map[string]string{}, int64(0)
	for name, content := range f.source {
		relative, inside := strings.CutPrefix(name, strings.TrimSuffix(p.folder, "/")+"/")
		switch {
		case !inside || p.folder == "" || p.only != nil && !p.only(relative) || strings.Contains(relative, "site-packages/"):
		case strings.Contains("/"+relative, "/node_modules/"):
			modules[relative], moduleSize = name, moduleSize+content.Size()
		default:
			own[relative] = name
		}
	}
	if moduleSize <= maxModules && len(modules) <= archive.MaxEntries/2 {
		maps.Copy(own, modules)
	}
	if p.start != "" {
		own[p.entry] = p.start
	}
	delete(own, "manifest.json")

	var out bytes.Buffer
	packed := tar.NewWriter(&out)
	add := func(name string, data []byte) error {
		if out.Len()+len(data) > archive.MaxSize {
			return fmt.Errorf("%w: its program has over %d MiB of source", ErrTooLarge, archive.MaxSize>>20)
		}
		if err := packed.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(data))}); err != nil {
			return err
		}
		_, err := packed.Write(data)
		return err
	}
	entry, _ := json.Marshal(p.entry) // a string cannot fail
	if err := add("manifest.json", fmt.Appendf(nil, `{"manifest_version": "0.3", "server": {"entry_point": %s}}`, entry)); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if err := add(name, f.text(own[name])); err != nil {
			return nil, err
		}
	}
	err := packed.Close()
	return out.Bytes(), err
}
