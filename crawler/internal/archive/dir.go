package archive

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Dir returns a local folder as a file system. Links are not listed, and cannot be followed
// out of the folder; pipes and devices, which could block a reader, are neither listed nor opened.
// It holds nothing open between calls.
func Dir(path string) (fs.FS, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	return folder(path), root.Close()
}

// Load returns the bytes of an archive's file, for [Read].
func Load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: %w", path, errSize())
	}
	return data, nil
}

type folder string

func (f folder) Open(name string) (fs.File, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := fs.Stat(root.FS(), name)
	if err != nil {
		return nil, err
	}
	if !ordinary(info.Mode()) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	file, err := root.FS().Open(name)
	if listing, ok := file.(fs.ReadDirFile); ok && info.IsDir() {
		return ordinaryListing{listing}, nil
	}
	return file, err
}

func ordinary(mode fs.FileMode) bool { return mode.IsRegular() || mode.IsDir() }

// An ordinaryListing is an open folder that lists only files and folders.
type ordinaryListing struct{ fs.ReadDirFile }

func (l ordinaryListing) ReadDir(n int) ([]fs.DirEntry, error) {
	for {
		entries, err := l.ReadDirFile.ReadDir(n)
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !ordinary(e.Type()) })
		if len(entries) > 0 || err != nil || n <= 0 {
			return entries, err
		}
	}
}
