package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/db/licencedb"
	"github.com/toolward/toolward/db/statedb"
	"github.com/toolward/toolward/internal/licence"
	"github.com/toolward/toolward/internal/text/plain"
)

func newKeysCommand() *cobra.Command {
	return newGroup("keys", "Manage licence keys for the API",
		newKeysCreateCommand(), newKeysListCommand(), newKeysUpdateCommand(), newKeysRevokeCommand(), newKeysUsageCommand())
}

// withLicences makes a command's RunE of a function that needs the keys of an existing installation.
func withLicences(run func(*cobra.Command, *licencedb.Store, []string) error) func(*cobra.Command, []string) error {
	return withExistingState(func(cmd *cobra.Command, state *statedb.Store, args []string) error {
		return run(cmd, state.Licences(), args)
	})
}

// findKey takes a key's id, or its whole secret, which is what someone who finds a leak has.
func findKey(cmd *cobra.Command, store *licencedb.Store, text string) (licence.Key, error) {
	id := text
	if parts := strings.SplitN(text, "_", 3); len(parts) == 3 {
		id = parts[0] + "_" + parts[1]
	}
	key, err := store.Key(cmd.Context(), id)
	if errors.Is(err, db.ErrNotFound) {
		return key, fmt.Errorf(`there is no key with the id %q; see "toolward admin keys list"`, id)
	}
	return key, err
}

// declareTerms adds the flags that set a key's terms, and returns the function that applies those given.
func declareTerms(flags *pflag.FlagSet) (apply func(licence.Terms) (licence.Terms, error)) {
	var names []string
	for _, p := range licence.Plans() {
		names = append(names, p.Name)
	}
	planName := flags.String("plan", "", "`plan` whose rate and quota to start from: "+strings.Join(names, ", "))
	rate := flags.Int("rate", 0, "`requests` a minute, instead of the plan's")
	quota := flags.Int("quota", 0, "`requests` a month, instead of the plan's; 0 is no limit")
	expires := flags.String("expires", "", "last `day`, as in 2030-12-31; or days from now, as in 90d; or never")
	return func(terms licence.Terms) (_ licence.Terms, err error) {
		if flags.Changed("plan") {
			plan, err := licence.FindPlan(*planName)
			if err != nil {
				return terms, usageErrorf("%v", err)
			}
			terms.Plan, terms.Rate, terms.Quota = plan.Name, plan.Rate, plan.Quota
		}
		if flags.Changed("rate") {
			terms.Rate = *rate
		}
		if flags.Changed("quota") {
			terms.Quota = *quota
		}
		if flags.Changed("expires") {
			terms.Expires, err = licence.ParseExpiry(*expires, time.Now())
		}
		if err := errors.Join(err, terms.Validate()); err != nil {
			return terms, usageErrorf("%v", err)
		}
		return terms, nil
	}
}

func newKeysCreateCommand() *cobra.Command {
	first := licence.Plans()[0]
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a key for a licensee, and print its secret this once",
		Long:    "Make a key for a licensee, and print its secret this once. Without --plan, the plan is " + first.Name + ".",
		Example: `  KEY=$(toolward admin keys create "Example Ltd" --plan vendor --expires 365d)`,
		Args:    cobra.ExactArgs(1),
	}
	applyFlags := declareTerms(cmd.Flags())
	asJSON := cmd.Flags().Bool("json", false, "print the key and its secret as JSON")
	cmd.RunE = withState(func(cmd *cobra.Command, state *statedb.Store, args []string) error {
		store := state.Licences()
		terms, err := applyFlags(first.Terms(args[0]))
		if err != nil {
			return err
		}
		key, secret, err := store.Issue(cmd.Context(), terms, time.Now())
		if err != nil {
			return err
		}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
				licence.Key
				Secret string `json:"secret"`
			}{key, secret})
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Made %s. Copy its secret now: it is not stored.\n", describeKey(key))
		_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
		return err
	})
	return cmd
}

func newKeysUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "update ID", Short: "Change a key's plan, limits or expiry, keeping its secret", Args: cobra.ExactArgs(1)}
	applyFlags := declareTerms(cmd.Flags())
	cmd.MarkFlagsOneRequired("plan", "rate", "quota", "expires")
	cmd.RunE = withLicences(func(cmd *cobra.Command, store *licencedb.Store, args []string) error {
		key, err := findKey(cmd, store, args[0])
		if err != nil {
			return err
		}
		if key.Status(time.Now()) == licence.Revoked {
			return fmt.Errorf("key %s is revoked, which is final; make a new one", key.ID)
		}
		if key.Terms, err = applyFlags(key.Terms); err != nil {
			return err
		}
		if err := store.SetTerms(cmd.Context(), key.ID, key.Terms); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Updated %s.\n", describeKey(key))
		return nil
	})
	return cmd
}

func newKeysRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke ID",
		Short: "End a key and its webhooks, at once and for good",
		Args:  cobra.ExactArgs(1),
		RunE: withLicences(func(cmd *cobra.Command, store *licencedb.Store, args []string) error {
			key, err := findKey(cmd, store, args[0])
			if err != nil {
				return err
			}
			if err := store.Revoke(cmd.Context(), key.ID, time.Now()); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Revoked key %s of %s.\n", key.ID, plain.Line(key.Name))
			return nil
		}),
	}
}

func describeKey(k licence.Key) string {
	return fmt.Sprintf("key %s for %s (plan %s, %s a minute, monthly quota %s, expires %s)",
		k.ID, plain.Line(k.Name), k.Plan, plain.Number(k.Rate), quotaText(k), expiryText(k))
}

func quotaText(k licence.Key) string {
	if k.Quota == 0 {
		return "none"
	}
	return plain.Number(k.Quota)
}

func expiryText(k licence.Key) string {
	if k.Expires.IsZero() {
		return "never"
	}
	return k.Expires.Format("2006-01-02 15:04 MST")
}
