package transport

import (
	"os"
	"os/exec"
	"strconv"
)

func ownGroup(*exec.Cmd) {}

// terminateGroup ends the whole tree at once: Windows has no gentler signal for a process
// without a window. If that fails, killGroup follows.
func terminateGroup(leader *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run()
}

func killGroup(leader *os.Process) { _ = leader.Kill() }
