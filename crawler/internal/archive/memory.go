package archive

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"
)

// An entry is a file or folder in memory. A folder is also the file system below it.
type entry struct {
	name     string
	data     []byte
	children map[string]*entry // nil for a file
}

func newFolder(name string) *entry { return &entry{name: name, children: map[string]*entry{}} }

func (e *entry) Name() string       { return e.name }
func (e *entry) Size() int64        { return int64(len(e.data)) }
func (e *entry) ModTime() time.Time { return time.Time{} }
func (e *entry) IsDir() bool        { return e.children != nil }
func (e *entry) Sys() any           { return nil }

func (e *entry) Mode() fs.FileMode {
	if e.IsDir() {
		return fs.ModeDir | 0o555
	}
	return 0o444
}

// Open implements [fs.FS].
func (e *entry) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	if name != "." {
		for part := range strings.SplitSeq(name, "/") {
			if e = e.children[part]; e == nil {
				return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
			}
		}
	}
	if e.IsDir() {
		return &openFolder{folder: e, unread: slices.Sorted(maps.Keys(e.children))}, nil
	}
	return openFile{bytes.NewReader(e.data), e}, nil
}

type openFile struct {
	*bytes.Reader
	file *entry
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.file, nil }
func (f openFile) Close() error               { return nil }

type openFolder struct {
	folder *entry
	unread []string
}

func (f *openFolder) Stat() (fs.FileInfo, error) { return f.folder, nil }
func (f *openFolder) Close() error               { return nil }

func (f *openFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.folder.name, Err: errors.New("is a folder")}
}

func (f *openFolder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	entries := make([]fs.DirEntry, n)
	for i, name := range f.unread[:n] {
		entries[i] = fs.FileInfoToDirEntry(f.folder.children[name])
	}
	f.unread = f.unread[n:]
	return entries, nil
}
