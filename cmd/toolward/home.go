package main

import (
	"os"
	"os/user"

	"github.com/adrg/xdg"
)

// restoreHome stands in for a missing HOME, as when a client starts the gateway with a bare
// environment. Without it, counts and the log would go under "/", apart from the user's own.
func restoreHome() {
	if _, err := os.UserHomeDir(); err == nil {
		return
	}
	if account, err := user.Current(); err == nil && os.Setenv("HOME", account.HomeDir) == nil {
		xdg.Reload()
	}
}
