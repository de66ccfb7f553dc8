// Command score measures static extraction against lists of the tools that repositories register.
//
//	go run ./crawler/internal/cmd/score declared-tools.jsonl CHECKOUTS
//
// Each line of the file has "repo", "commit", "subdir" and "tools". CHECKOUTS holds each
// repository, at that commit, in the folder OWNER/NAME. Nothing is fetched, built or run. It is not API.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/toolward/toolward/crawler/extract"
	"github.com/toolward/toolward/crawler/internal/archive"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/internal/text/textfile"
)

// A server is one line of the file.
type server struct {
	Repo, Subdir string
	Tools        []string
}

// A score counts names.
type score struct{ declared, found, right int }

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: score DECLARED.jsonl CHECKOUTS")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Stdout, os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "score:", err)
		os.Exit(1)
	}
}

// run prints a row for each server. A missing checkout is an error, since leaving it out would change the score.
func run(ctx context.Context, out io.Writer, declared, checkouts string) error {
	servers, err := readServers(declared)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SERVER\tDECLARED\tFOUND\tRIGHT\tDIFFERENCES")
	var total score
	for _, s := range servers {
		name := path.Join(s.Repo, s.Subdir)
		found, err := namesIn(ctx, filepath.Join(checkouts, filepath.FromSlash(name)))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		missed, invented := without(s.Tools, found, "-"), without(found, s.Tools, "+")
		right := len(found) - len(invented)
		total = score{total.declared + len(s.Tools), total.found + len(found), total.right + right}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\n", plain.Line(name), len(s.Tools), len(found), right, plain.Line(strings.Join(append(missed, invented...), " ")))
	}
	fmt.Fprintf(table, "all\t%d\t%d\t%d\trecall %.1f%%, precision %.1f%%\n",
		total.declared, total.found, total.right, percent(total.right, total.declared), percent(total.right, total.found))
	return table.Flush()
}

func readServers(name string) (servers []server, err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(textfile.NewReader(file)); ; {
		var s server
		if err := decoder.Decode(&s); errors.Is(err, io.EOF) {
			return servers, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: record %d: %w", name, len(servers)+1, err)
		}
		servers = append(servers, s)
	}
}

func namesIn(ctx context.Context, folder string) (names []string, err error) {
	fsys, err := archive.Dir(folder)
	if err != nil {
		return nil, err
	}
	result, err := extract.Tools(ctx, fsys)
	for _, tool := range result.Tools {
		names = append(names, tool.Name)
	}
	return names, err
}

// without returns the names that are not among others, each after the mark.
func without(names, others []string, mark string) (rest []string) {
	for _, name := range names {
		if !slices.Contains(others, name) {
			rest = append(rest, mark+name)
		}
	}
	return rest
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
