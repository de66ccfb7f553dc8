package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/team/hosted"
)

func newAdoptKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt-key",
		Short: "Go on with another secret key, when the installation's is lost",
		Long: `Go on with another secret key, when the installation's is lost.

It takes the key that "toolward serve" would, and makes one if there is none. It lists the
servers and webhooks that this key cannot decrypt, which must be entered again. Nothing is
deleted: if the old key turns up, adopt that. Restart every replica with the adopted key.`,
		Args: cobra.NoArgs,
	}
	var key secretKeyFlags
	key.declare(cmd.Flags())
	cmd.RunE = withExistingState(func(cmd *cobra.Command, state *statedb.Store, _ []string) error {
		v, err := key.read(cmd)
		if errors.Is(err, os.ErrNotExist) {
			v, err = key.create(cmd, slog.Default())
		}
		if err != nil {
			return err
		}
		unreadable, err := hosted.AdoptKey(cmd.Context(), state.Teams(), v, commandLine)
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "The installation's secret key is now the one from %s. Restart every replica with it.\n", key.source(cmd))
		for _, name := range unreadable {
			fmt.Fprintf(cmd.OutOrStdout(), "Enter again %s.\n", name)
		}
		unsignable, err := state.Licences().WithKey(v).UnsignableWebhooks(cmd.Context())
		for _, w := range unsignable {
			fmt.Fprintf(cmd.OutOrStdout(), "Have the holder of the licence key %s make the webhook %s again.\n", w.Key, w.ID)
		}
		return err
	})
	return cmd
}
