package site

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/toolward/toolward/internal/client/clientconfig"
	"github.com/toolward/toolward/internal/client/scan"
	pages "github.com/toolward/toolward/templates/site"
	"github.com/toolward/toolward/web/internal/ratelimit"
	"github.com/toolward/toolward/web/internal/router"
)

const (
	maxConfig         = 2 << 20
	maxScannedServers = 200
	scansPerMinute    = 20
)

// mountScan serves /scan, the report on a pasted config. The config is only looked up in the
// catalog: it is not stored or logged, and nothing that it names is read, started or contacted.
func mountScan(e *echo.Echo, catalog scan.Catalog) {
	router.Get(e, "/scan", func(c echo.Context) error { return router.Render(c, http.StatusOK, pages.ScanForm("")) })
	scanner := scan.Scanner{Catalog: catalog}
	e.POST("/scan", func(c echo.Context) error {
		c.Response().Header().Set("Cache-Control", "no-store")
		file, status, err := pasted(c)
		if err != nil {
			return router.Render(c, status, pages.ScanForm("This could not be scanned: "+err.Error()+"."))
		}
		files := []*clientconfig.File{file}
		report := scanner.Report(files, scanner.Servers(c.Request().Context(), files), time.Now())
		// With no-store, Back would lose the report. This lets the visitor's own browser keep it, and it holds no secret.
		c.Response().Header().Set("Cache-Control", "private, no-cache")
		return router.Render(c, http.StatusOK, pages.ScanResult(report))
	}, ratelimit.New(scansPerMinute, time.Minute).Middleware)
}

func pasted(c echo.Context) (*clientconfig.File, int, error) {
	request := c.Request()
	request.Body = http.MaxBytesReader(c.Response(), request.Body, maxConfig)
	// The whole body fits in memory, so no part of it goes to a temporary file.
	if _, tooLarge := errors.AsType[*http.MaxBytesError](errors.Join(request.ParseForm(), request.ParseMultipartForm(maxConfig))); tooLarge {
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("it is larger than the limit of %d MiB", maxConfig>>20)
	}
	file := clientconfig.Read(clientconfig.Location{Path: "Pasted config", Client: clientconfig.Other}, strings.NewReader(request.PostForm.Get("config")))
	err := file.Err
	if n := len(file.Entries); err == nil && n == 0 {
		err = errors.New(`it lists no servers under "mcpServers", "servers", "mcp", "context_servers" or [mcp_servers]`)
	} else if n > maxScannedServers {
		err = fmt.Errorf("it has more than the limit of %d servers", maxScannedServers)
	}
	return file, http.StatusUnprocessableEntity, err
}
