package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/crawler/internal/archive"
	"github.com/toolward/toolward/crawler/internal/fetch"
)

// path reads a file or folder, which is recognized by its content.
func (r *Reader) path(ctx context.Context, target int, emit func(Result) error) error {
	name := r.targets[target].Path
	f, err := os.Open(name)
	if err != nil {
		return emit(failure(err))
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return r.folder(ctx, target, name, emit)
	}
	content := bufio.NewReaderSize(f, exportSniff)
	if text, start := asExport(content); start != noExport {
		return r.mirrorFile(ctx, Target{Kind: Mirror, Path: name}, text, start, emit)
	}
	if head, _ := content.Peek(512); !isArchive(head) { // a short file is no archive, and an error comes again
		return r.dataFile(target, name, content, false, emit)
	}
	data, err := io.ReadAll(io.LimitReader(content, fetch.MaxDownload+1))
	if err == nil && len(data) > fetch.MaxDownload {
		err = fmt.Errorf("it is larger than the limit of %d MiB", fetch.MaxDownload>>20)
	}
	var found contents
	if err == nil {
		found, err = r.inspectors.inspect(ctx, tree{Archive: data})
	}
	// Releases of one package that lie in one folder are versions of one server.
	return emit(r.localSource(name, filepath.Join(filepath.Dir(name), cmp.Or(found.manifest.Facts.Name, filepath.Base(name))), found, err))
}

func isArchive(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\x1f\x8b")) || bytes.HasPrefix(head, []byte("PK\x03\x04")) ||
		len(head) > 262 && string(head[257:262]) == "ustar"
}

// folder reads the source of one server, or else every data file in it.
func (r *Reader) folder(ctx context.Context, target int, dir string, emit func(Result) error) error {
	files, err := archive.Dir(dir)
	if err != nil {
		return emit(failure(fmt.Errorf("%s: %w", dir, err)))
	}
	// Docker's catalog is kept beside the program that builds it.
	if entries, _ := fs.Glob(files, "servers/*/server.yaml"); len(entries) > 0 {
		return r.dataFiles(target, dir, files, entries, emit)
	}
	for range codeFiles(files) {
		found, err := r.inspectors.inspect(ctx, tree{Dir: dir})
		return emit(r.localSource(dir, dir, found, err))
	}
	var names []string
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return emit(failure(fmt.Errorf("%s: %w", dir, err)))
		case name != "." && foreignFolder(entry.Name()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains([]string{".json", ".jsonl", ".ndjson", ".jsonc", ".yaml", ".yml"}, strings.ToLower(path.Ext(name))):
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.dataFiles(target, dir, files, names, emit)
}

func (r *Reader) dataFiles(target int, dir string, files fs.FS, names []string, emit func(Result) error) error {
	found := false
	for _, name := range names {
		if path.Base(name) == "tools.json" && slices.Contains(names, path.Join(path.Dir(name), "server.yaml")) {
			continue // read with its server.yaml
		}
		full := filepath.Join(dir, filepath.FromSlash(name))
		f, err := files.Open(name)
		if err != nil {
			if err := emit(failure(fmt.Errorf("%s: %w", full, err))); err != nil {
				return err
			}
			continue
		}
		err = r.dataFile(target, full, bufio.NewReaderSize(f, sniffSize), true, func(result Result) error {
			found = found || len(result.Counts)+len(result.Observations) > 0
			return emit(result)
		})
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	if !found {
		return emit(failure(fmt.Errorf("%s: it holds no source in a language that is read, and no file of servers or tools", dir)))
	}
	return nil
}

// localSource records a folder or archive of source. It stays a record of
// its own whatever its manifest says, because a fork's manifest says the same.
func (r *Reader) localSource(shown, place string, found contents, err error) Result {
	if err != nil {
		return failure(fmt.Errorf("%s: %w", shown, err))
	}
	l := catalog.Listing{ID: r.localID(place), Source: catalog.Source{Kind: File}, Version: found.manifest.Version, Facts: found.manifest.Facts}
	l.Name, l.Auth.Secrets, l.Failure = cmp.Or(l.Name, baseName(place)), found.secrets, found.unknown()
	var result Result
	if r.config.Sandbox != nil {
		result.warn("%s: %s", shown, notProbed)
	}
	result.observe(l, found.snapshot(l.Version))
	if len(found.Tools) == 0 {
		result.count(Unknown)
		result.warn("%s: tools unknown. %s", shown, found.unknown())
		return result
	}
	result.count(Read)
	return result
}

// localID names what lies at a path, without giving the path away.
func (r *Reader) localID(place string) string {
	place = absolute(place)
	return cmp.Or(r.config.ID, "local:"+stem(place)+"-"+fingerprint(place))
}

// stem is a file's name without its extension.
func stem(name string) string {
	name = baseName(name)
	return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name)
}
