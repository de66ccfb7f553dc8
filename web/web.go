// Package web serves the catalog's pages, its API and the console. It is not API.
package web

import (
	"github.com/toolward/toolward/web/internal/api"
	"github.com/toolward/toolward/web/internal/console"
	"github.com/toolward/toolward/web/internal/router"
	"github.com/toolward/toolward/web/internal/site"
)

// The options of each part.
type (
	Options        = router.Options
	SiteOptions    = site.Options
	APIOptions     = api.Options
	ConsoleOptions = console.Options
)

// DefaultFreeRate is how many lookups an address gets in a minute without a key.
const DefaultFreeRate = api.DefaultFreeRate

// What the parts offer.
var (
	New          = router.New
	MountSite    = site.Mount
	MountAPI     = api.Mount
	MountConsole = console.Mount
	OpenProgram  = site.OpenProgram
	SetupPath    = console.SetupPath
)
