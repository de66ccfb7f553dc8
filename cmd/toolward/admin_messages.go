package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/catalogdb"
	"github.com/toolward/toolward/internal/text/plain"
)

func newMessagesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "messages",
		Short: "Read what visitors have sent through the contact form, newest first",
		Args:  cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print one line of JSON for each message")
	latest := cmd.Flags().Uint16("latest", 100, "how many messages to print")
	cmd.RunE = withStore(openExistingCatalog, func(cmd *cobra.Command, store *catalogdb.Catalog, _ []string) error {
		messages, err := store.Messages(cmd.Context(), 0, int(*latest))
		if err != nil {
			return err
		}
		if len(messages) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "There are no messages.")
		}
		if *asJSON {
			return printJSONLines(cmd.OutOrStdout(), messages)
		}
		for _, m := range messages {
			printMessage(cmd.OutOrStdout(), m)
		}
		return nil
	})
	cmd.AddCommand(&cobra.Command{Use: "delete NUMBER...", Short: "Delete messages", Args: cobra.MinimumNArgs(1), RunE: deleteMessages})
	return cmd
}

// printMessage indents the body, so that it cannot pass for the heading of another message.
func printMessage(w io.Writer, m catalogdb.Message) {
	from := plain.Line(m.Name + " <" + m.Email + "> " + m.Organization)
	fmt.Fprintf(w, "#%d  %s  %s  %s\n    %s\n\n", m.ID, m.Received.Format("2006-01-02 15:04 UTC"), m.Topic, from,
		strings.ReplaceAll(plain.Text(m.Body), "\n", "\n    "))
}

func deleteMessages(cmd *cobra.Command, args []string) (err error) {
	ids := make([]int64, len(args))
	for i, arg := range args {
		if ids[i], err = strconv.ParseInt(strings.TrimPrefix(arg, "#"), 10, 64); err != nil {
			return usageErrorf("%q is not the number of a message", arg)
		}
	}
	store, err := openExistingCatalog(cmd)
	if err != nil {
		return err
	}
	defer store.Close()
	for _, id := range ids {
		if err := store.DeleteMessage(cmd.Context(), id); errors.Is(err, db.ErrNotFound) {
			return fmt.Errorf("there is no message %d", id)
		} else if err != nil {
			return err
		}
	}
	return nil
}
