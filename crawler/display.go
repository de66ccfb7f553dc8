package crawler

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/toolward/toolward/crawler/source"
	"github.com/toolward/toolward/db/crawldb"
	"github.com/toolward/toolward/internal/text/plain"
)

const (
	barWidth = 20
	// shownProblems is how many failures, and how many warnings, are printed unless all are wanted.
	shownProblems = 50
)

// A Display is a [Watcher] for people. At a terminal it keeps one line up to
// date; elsewhere it prints a line now and then. Problems get lines of their own.
type Display struct {
	out     io.Writer
	width   int // of the terminal, or 0
	verbose bool

	began       time.Time
	doneAtFirst int
	drawn       time.Time
	line        string // what is on the terminal's last line
	shown       map[bool]int
	hidden      int
}

// NewDisplay returns a display on out. If verbose, it prints every problem.
func NewDisplay(out io.Writer, verbose bool) *Display {
	d := &Display{out: out, verbose: verbose, shown: map[bool]int{}}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		width, _, _ := term.GetSize(int(f.Fd())) // 0 if unknown
		d.width = cmp.Or(width, 80)
	}
	return d
}

// Progress implements [Watcher].
func (d *Display) Progress(run crawldb.Run) {
	now := time.Now()
	if d.began.IsZero() {
		d.began, d.drawn, d.doneAtFirst = now, now, run.TasksDone
		if run.Tasks > 0 {
			fmt.Fprintf(d.out, "Resuming the crawl of %s: %s of %s done.\n", plain.Line(run.Sources), plain.Number(run.TasksDone), plain.Count(run.Tasks, "step"))
		} else {
			fmt.Fprintf(d.out, "Crawling %s\n", plain.Line(run.Sources))
		}
	}
	switch since := now.Sub(d.drawn); {
	case d.width > 0 && (since > 100*time.Millisecond || d.line == "" && run.Tasks > 0):
		d.draw(plain.Clip(d.status(run, now.Sub(d.began)), d.width-1))
	case d.width == 0 && since > 5*time.Second:
		fmt.Fprintln(d.out, d.status(run, now.Sub(d.began)))
	default:
		return
	}
	d.drawn = now
}

func (d *Display) status(run crawldb.Run, elapsed time.Duration) string {
	if run.Tasks == 0 {
		return Outcomes(run)
	}
	status := fmt.Sprintf("%s/%s", plain.Number(run.TasksDone), plain.Number(run.Tasks))
	if d.width > 0 {
		filled := barWidth * run.TasksDone / run.Tasks
		status = "[" + strings.Repeat("#", filled) + strings.Repeat("-", barWidth-filled) + "] " + status
	}
	if done := run.TasksDone - d.doneAtFirst; done > 0 && run.TasksDone < run.Tasks {
		left := elapsed / time.Duration(done) * time.Duration(run.Tasks-run.TasksDone)
		status += fmt.Sprintf(", about %v left", max(left.Round(time.Second), time.Second))
	}
	if len(run.Outcomes) > 0 {
		status += ": " + Outcomes(run)
	}
	return status
}

// draw overwrites the terminal's last line, with no escape sequence, which some consoles lack.
func (d *Display) draw(line string) {
	if line != d.line {
		fmt.Fprintf(d.out, "\r%*s\r%s", len([]rune(d.line)), "", line)
		d.line = line
	}
}

// Problem implements [Watcher].
func (d *Display) Problem(p crawldb.Problem) {
	if d.shown[p.Failure]++; d.shown[p.Failure] > shownProblems && !d.verbose {
		d.hidden++
		return
	}
	line, label := d.line, "warning"
	if p.Failure {
		label = "error"
	}
	d.draw("")
	fmt.Fprintf(d.out, "%s: %s\n", label, p.Message)
	d.draw(line)
}

// Close takes the progress line away.
func (d *Display) Close() {
	d.draw("")
	if d.hidden > 0 {
		fmt.Fprintf(d.out, "%s not shown; --verbose shows all.\n", plain.Count(d.hidden, "more problem"))
	}
}

// Outcomes sums up a run, as in "8 read, 2 with tools unknown".
func Outcomes(run crawldb.Run) string {
	var parts []string
	for _, outcome := range source.Outcomes() {
		n := run.Outcomes[string(outcome)]
		switch {
		case n == 0:
		case outcome == source.Unknown:
			parts = append(parts, plain.Number(n)+" with tools unknown")
		case outcome == source.NeedsLogin:
			parts = append(parts, plain.Number(n)+" asking for credentials")
		default:
			parts = append(parts, plain.Number(n)+" "+string(outcome))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing new")
}
