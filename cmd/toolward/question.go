package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// An asker puts yes-or-no questions to the user. Anything but a yes is a no, and so is the end of the input.
type asker struct {
	in  *bufio.Reader
	out io.Writer
	// atTerminal says that a person is there, and can be offered what they did not ask for.
	atTerminal bool
}

func newAsker(cmd *cobra.Command) *asker {
	in, inIsFile := cmd.InOrStdin().(*os.File)
	out, outIsFile := cmd.ErrOrStderr().(*os.File)
	atTerminal := inIsFile && outIsFile && term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(out.Fd()))
	return &asker{bufio.NewReader(cmd.InOrStdin()), cmd.ErrOrStderr(), atTerminal}
}

func (a *asker) agrees(ctx context.Context, question string) bool {
	if ctx.Err() != nil {
		return false
	}
	fmt.Fprintf(a.out, "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		line, _ := a.in.ReadString('\n') // what came before an error is still the answer
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	var answer string
	select {
	case answer = <-answers:
	case <-ctx.Done():
	}
	if !a.atTerminal || answer == "" {
		fmt.Fprintln(a.out)
	}
	return answer == "y" || answer == "yes"
}
