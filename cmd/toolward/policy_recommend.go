package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/db"
	"github.com/toolward/toolward/internal/index/codecheck"
	"github.com/toolward/toolward/internal/mcp/tooldef"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/policy"
	"github.com/toolward/toolward/policy/recommend"
)

type recommendFlags struct {
	profile, dailyCap string
	tools, roots      []string
	pin               bool
}

func newPolicyRecommendCommand() *cobra.Command {
	var flags recommendFlags
	cmd := &cobra.Command{
		Use:   "recommend FILE|SERVER",
		Short: "Print a policy for a file of tools or a catalogued server",
		Example: `  toolward policy recommend tools.json > policy.json
  toolward policy recommend @modelcontextprotocol/server-filesystem --profile supervised --root ~/notes`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return flags.run(cmd, args[0]) },
	}
	f := cmd.Flags()
	f.StringVar(&flags.profile, "profile", string(recommend.Guarded), "`name` of the profile: guarded, baseline, supervised or read-only")
	f.StringArrayVar(&flags.tools, "tool", nil, "write the policy for the tool with this `name` only; it denies the others (repeatable)")
	f.StringArrayVar(&flags.roots, "root", nil, "confine paths to this `folder` (repeatable)")
	f.StringVar(&flags.dailyCap, "daily-cap", "", "with supervised: the `amount` that Financial tools may move in a day, together")
	f.BoolVar(&flags.pin, "pin", false, "with supervised: pin a file's tools, as they are the server's own tools/list reply")
	return cmd
}

func (f recommendFlags) run(cmd *cobra.Command, source string) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	var entries []catalog.Entry
	if info, statErr := os.Stat(source); source == "-" || statErr == nil && !info.IsDir() {
		entries, err = assessToolFile(cmd, source)
	} else {
		entries, err = cataloguedTools(cmd, source, &options)
	}
	if err == nil {
		entries, err = chooseTools(entries, f.tools)
	}
	if err != nil {
		return err
	}
	doc := recommend.Policy(entries, options)
	if _, err := policy.Compile(doc); err != nil {
		return fmt.Errorf("the policy would not load: %w", err)
	}
	for _, gap := range recommend.Gaps(entries, options) {
		fmt.Fprintln(cmd.ErrOrStderr(), "Note:", plain.Line(gap))
	}
	return printPolicyDocument(cmd, doc)
}

var plainAmount = regexp.MustCompile(`^(0|[1-9]\d{0,39})(\.\d{1,40})?$`)

func (f recommendFlags) options() (recommend.Options, error) {
	profile, err := recommend.ParseProfile(f.profile)
	o := recommend.Options{Profile: profile, Exact: f.pin, DailyCap: json.Number(f.dailyCap)}
	switch {
	case err != nil:
		return o, usageErrorf("--profile: %w", err)
	case profile != recommend.Supervised && (f.pin || f.dailyCap != ""):
		return o, usageErrorf("--daily-cap and --pin need --profile supervised")
	case f.dailyCap != "" && !plainAmount.MatchString(f.dailyCap):
		return o, usageErrorf("--daily-cap must be a plain number in the tool's own unit, such as 2000 or 99.50, not %q", f.dailyCap)
	}
	for _, root := range f.roots {
		if root, err = absoluteRoot(root); err != nil {
			return o, usageErrorf("--root: %w", err)
		}
		o.Roots = append(o.Roots, root)
	}
	return o, nil
}

// anyAbsolutePath fits an absolute path of any system, since the server may run on another.
var anyAbsolutePath = regexp.MustCompile(`^(/|\\\\|[A-Za-z]:[/\\])`)

func absoluteRoot(root string) (string, error) {
	switch {
	case root == "" || strings.Contains(root, "*"):
		return "", fmt.Errorf("%q is not a folder", root)
	case root == "~" || strings.HasPrefix(filepath.ToSlash(root), "~/"):
		home, err := os.UserHomeDir()
		return filepath.Join(home, root[1:]), err
	case !filepath.IsAbs(root) && anyAbsolutePath.MatchString(root):
		return root, nil
	}
	return filepath.Abs(root)
}

func assessToolFile(cmd *cobra.Command, path string) ([]catalog.Entry, error) {
	in, err := openPolicyInput(cmd, path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	file, err := tooldef.ReadWithCode(in, path)
	return codecheck.Apply(assessAll(file.Tools), file.Code, ""), err
}

// cataloguedTools returns a server's tools, and sets the options that say what can be pinned.
func cataloguedTools(cmd *cobra.Command, query string, o *recommend.Options) ([]catalog.Entry, error) {
	unknown := fmt.Errorf(`%q is neither a file nor a server in the catalog; "toolward crawl" adds a server`, query)
	if err := requireDatabase(cmd); err != nil {
		return nil, errors.Join(unknown, err)
	}
	store, err := openCatalog(cmd)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	record, err := store.LookupRecord(cmd.Context(), query, "")
	switch {
	case errors.Is(err, db.ErrNotFound):
		return nil, unknown
	case err != nil:
		return nil, err
	case record.Observed == nil:
		return nil, fmt.Errorf("the tools of %s are unknown, so there is no policy to recommend: %s", record.Slug, record.Unknown)
	case !record.Observed.Complete:
		fmt.Fprintln(cmd.ErrOrStderr(), "Note: the catalog's list of this server's tools is incomplete. The policy denies those that it lacks.")
	}
	o.Exact, o.Texts = record.Observed.Method.Exact(), record.Texts
	return record.Tools, nil
}

// chooseTools returns the entries with the given names, or all of them if none is given.
func chooseTools(entries []catalog.Entry, names []string) ([]catalog.Entry, error) {
	var known []string
	for _, e := range entries {
		known = append(known, e.Name)
	}
	for _, name := range names {
		if slices.Contains(known, name) {
			continue
		}
		if nearest, ok := plain.Nearest(name, known); ok {
			return nil, fmt.Errorf("there is no tool %q; did you mean %q?", name, nearest)
		}
		return nil, fmt.Errorf("there is no tool %q", name)
	}
	return slices.DeleteFunc(entries, func(e catalog.Entry) bool { return len(names) > 0 && !slices.Contains(names, e.Name) }), nil
}
