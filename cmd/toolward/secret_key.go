package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/teamdb"
	"github.com/toolward/toolward/internal/team/hosted"
	"github.com/toolward/toolward/internal/vault"
)

const keyAdvice = `Give it the key that the database was first used with, in TOOLWARD_SECRET_KEY or --secret-key-file; every replica needs the same. ` +
	`If that key is lost, "toolward admin adopt-key" goes on with another`

// secretKeyFlags say which key encrypts the credentials of servers.
type secretKeyFlags struct{ key, file string }

func (f *secretKeyFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.file, "secret-key-file", "", "`file` of the key that encrypts credentials; made for a new database (default: beside the database)")
	flags.StringVar(&f.key, "secret-key", "", "that `key` itself, as 32 bytes in hex or base64; better given in the environment")
}

// secretKeyOf returns the flags' values, for a part of a command that did not declare them.
func secretKeyOf(cmd *cobra.Command) *secretKeyFlags {
	return &secretKeyFlags{key: cmd.Flag("secret-key").Value.String(), file: cmd.Flag("secret-key-file").Value.String()}
}

// open returns the key if it is the installation's. It makes one only for an installation that has none.
func (f *secretKeyFlags) open(cmd *cobra.Command, teams *teamdb.Store, log *slog.Logger) (*vault.Vault, error) {
	hasKey, err := hosted.HasKey(cmd.Context(), teams)
	if err != nil {
		return nil, fmt.Errorf("check the secret key: %w", err)
	}
	v, err := f.read(cmd)
	if errors.Is(err, os.ErrNotExist) {
		if hasKey {
			return nil, fmt.Errorf("the database has a secret key, and this process has none: there is no key in %s. %s", f.path(cmd), keyAdvice)
		}
		v, err = f.create(cmd, log)
	}
	if err != nil {
		return nil, err
	}
	if err := hosted.CheckKey(cmd.Context(), teams, v); errors.Is(err, vault.ErrWrongKey) {
		return nil, fmt.Errorf("this process's secret key, from %s, is not the database's. %s", f.source(cmd), keyAdvice)
	} else if err != nil {
		return nil, fmt.Errorf("check the secret key: %w", err)
	}
	return v, nil
}

func (f *secretKeyFlags) read(cmd *cobra.Command) (*vault.Vault, error) {
	if f.key == "" {
		return vault.ReadFile(f.path(cmd))
	}
	v, err := vault.New([]byte(f.key))
	if err != nil {
		return nil, usageErrorf("--secret-key: %v", err)
	}
	return v, nil
}

func (f *secretKeyFlags) create(cmd *cobra.Command, log *slog.Logger) (*vault.Vault, error) {
	path := f.path(cmd)
	if made, err := vault.CreateFile(path); err != nil {
		return nil, fmt.Errorf("make the secret key %s: %w", path, err)
	} else if made {
		log.Info("made a secret key; keep a copy, and give every replica the same", "file", path)
	}
	return vault.ReadFile(path)
}

func (f *secretKeyFlags) path(cmd *cobra.Command) string {
	return cmp.Or(f.file, besideDatabase(cmd, "-secret.key"))
}

// besideDatabase names a file that belongs with the database, or with the default one if that is on a server.
func besideDatabase(cmd *cobra.Command, suffix string) string {
	location := databaseLocation(cmd)
	if db.IsURL(location) {
		location = db.DefaultLocation()
	}
	return strings.TrimSuffix(location, filepath.Ext(location)) + suffix
}

func (f *secretKeyFlags) source(cmd *cobra.Command) string {
	if f.key != "" {
		return "TOOLWARD_SECRET_KEY or --secret-key"
	}
	return f.path(cmd)
}
