package site

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	pages "github.com/toolward/toolward/templates/site"
)

// A Program is the file that this process runs, which visitors may download.
// It stays open, so its checksum holds even when an upgrade has replaced the file.
type Program struct {
	file     *os.File
	size     int64
	checksum func() (string, error)
}

// OpenProgram opens the running program. Call Close when done.
func OpenProgram() (*Program, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	p := &Program{file: file, size: info.Size()}
	p.checksum = sync.OnceValues(func() (string, error) {
		hash := sha256.New()
		if _, err := io.Copy(hash, p.content()); err != nil {
			return "", fmt.Errorf("read the program: %w", err)
		}
		return hex.EncodeToString(hash.Sum(nil)), nil
	})
	return p, nil
}

// Close closes the file, if there is a program.
func (p *Program) Close() error {
	if p == nil {
		return nil
	}
	return p.file.Close()
}

func (p *Program) content() io.ReadSeeker { return io.NewSectionReader(p.file, 0, p.size) }

var thisBuild = pages.Install{OS: runtime.GOOS, Arch: runtime.GOARCH}

func (p *Program) download(c echo.Context) error {
	checksum, err := p.checksum()
	if err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Disposition", "attachment")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", `"`+checksum+`"`)
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, p.content())
	return nil
}

// install says where visitors get the gateway.
func (s *site) install() (install pages.Install, err error) {
	install = thisBuild
	install.Instructions = s.InstallURL
	if s.Program != nil {
		install.Checksum, err = s.Program.checksum()
	}
	return install, err
}
