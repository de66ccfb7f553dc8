package main

import (
	"os/user"
	"path/filepath"
	"testing"

	"github.com/adrg/xdg"

	"github.com/toolward/toolward/db"
)

func TestDatabaseIsTheAccountsWithoutHome(t *testing.T) {
	account, err := user.Current()
	if err != nil {
		t.Skipf("there is no account to fall back on: %v", err)
	}
	t.Cleanup(xdg.Reload)
	t.Setenv("HOME", "")
	t.Setenv("XDG_DATA_HOME", "")
	xdg.Reload()
	restoreHome()
	if got, want := db.DefaultLocation(), filepath.Join(account.HomeDir, ".local/share/toolward/catalog.db"); got != want {
		t.Errorf("the database is at %s, want %s", got, want)
	}
}
