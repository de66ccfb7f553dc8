package isolate

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/toolward/toolward/internal/ops/version"
)

const (
	roleFlag = "--internal-worker="
	// exitMemory is the status of a worker that has passed its cap.
	exitMemory = 86
	// watchEvery is how often a busy worker looks at its memory.
	watchEvery = 20 * time.Millisecond
)

// A Role is a function that workers can run. Its jobs and replies travel as gobs.
type Role[Job, Reply any] struct {
	name string
	work func(Job) Reply
}

// NewRole names a function. The name is unique within the program.
func NewRole[Job, Reply any](name string, work func(Job) Reply) Role[Job, Reply] {
	return Role[Job, Reply]{name, work}
}

type answer[Reply any] struct {
	Reply    Reply
	Resident int64
}

// ServeIfWorker does jobs and never returns, if this process was started for the role.
// Call it from an init function: any program that can make a pool, a test included, can then be its worker.
func (r Role[Job, Reply]) ServeIfWorker() {
	if len(os.Args) != 2 || os.Args[1] != roleFlag+r.name {
		return
	}
	// A terminal or a service manager signals the whole group. To die of that would look like the job's fault.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	in, out := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	var limits Limits
	exitOn(in.Decode(&limits))
	debug.SetGCPercent(400) // most jobs are small, and the limit holds back the large ones
	debug.SetMemoryLimit(limits.Memory / 2)
	exitOn(out.Encode(version.String()))
	for {
		var job Job
		exitOn(in.Decode(&job)) // this is also how a busy worker learns that its parent is gone
		go func() {
			stop := watchMemory(limits.Memory)
			reply := r.work(job)
			stop()
			exitOn(out.Encode(answer[Reply]{reply, resident()}))
		}()
	}
}

func exitOn(err error) {
	if errors.Is(err, io.EOF) {
		os.Exit(0)
	} else if err != nil {
		_, _ = os.Stderr.WriteString(err.Error()) // there is nobody else to tell
		os.Exit(1)
	}
}

// watchMemory ends the process if it passes the limit. It counts what C code takes, which Go's own limit does not.
func watchMemory(limit int64) (stop func()) {
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(watchEvery); ; {
			select {
			case <-done:
				return
			case <-tick:
				if resident() > limit {
					os.Exit(exitMemory)
				}
			}
		}
	}()
	return func() { close(done) }
}
